//! The account of what a table gave, and the judgement of whether it was read as its author meant.

use foldhash::HashSet;
use serde::Serialize;
use worldscript_bytecode::{FieldId, Program, RuleId, in_english};
use worldscript_grammar::{Message, message};

use super::Input;
use super::binding::{Key, Sink};
use super::meter::{ColumnReport, is_most};
use crate::names::{all_fields, is_derived, parent_of};
use crate::quoting::{excerpt, listed, translated};
use crate::table::{Skipped, Table, plain};
use crate::{Error, Result};

const MOST_COLUMN_WARNINGS: usize = 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct InputReport {
    pub name: String,
    /// Damaged ones included; titles, totals and the like not.
    pub rows: u64,
    pub columns: Vec<ColumnReport>,
    pub unused_columns: Vec<String>,
    pub skipped: Vec<Skipped>,
    /// Fields that rules modify too, whose changes each reading overrides.
    pub overridden: Vec<String>,
    /// Sensors that no key has fed so far.
    pub unfed: Vec<String>,
}

impl InputReport {
    pub(super) fn new(name: &str, rows: u64, table: &Table, columns: Vec<ColumnReport>, unused: Vec<usize>) -> Self {
        let names = unused.into_iter().map(|column| &table.columns.names[column]).filter(|name| !name.is_empty());
        let (unused_columns, skipped) = (names.map(|name| excerpt(name)).collect(), table.skipped.0.clone());
        Self { name: name.to_owned(), rows, columns, unused_columns, skipped, ..Self::default() }
    }

    /// Everything that may have cost a reading.
    pub fn warnings(&self) -> Vec<Message> {
        let (overridden, unfed) = (listed(&self.overridden), listed(&self.unfed));
        let skipped = self.skipped.iter().filter(|skipped| skipped.reason.is_fault()).map(Skipped::describe);
        let mut of_columns = self.columns.iter().flat_map(ColumnReport::warnings);
        let mut warnings: Vec<Message> = skipped.chain(of_columns.by_ref().take(MOST_COLUMN_WARNINGS)).collect();
        let more = of_columns.count();
        warnings.extend((more > 0).then(|| message!("and {more} more such warnings", "另有 {more} 条类似的警告")));
        warnings.extend((self.rows == 0).then(|| message!("there are no rows of data", "没有数据行")));
        warnings.extend((!unfed.is_empty()).then(|| message!("nothing has fed {unfed}", "{unfed} 一直没有读数")));
        warnings.extend((!overridden.is_empty()).then(|| {
            message!(
                "rules modify {overridden} too, and each reading overrides them",
                "规则也会修改 {overridden}，而每个读数都会覆盖这些修改"
            )
        }));
        warnings.into_iter().map(|warning| Error::input(translated(warning)).at(&self.name).message).collect()
    }

    /// Refuses a table whose rows, or one of whose columns, are mostly not what they should be.
    pub(super) fn check(&self) -> Result<()> {
        match self.skipped.iter().find(|skipped| skipped.reason.is_fault() && is_most(skipped.count, self.rows)) {
            None => self.columns.iter().try_for_each(ColumnReport::check),
            Some(skipped) => {
                let (Message { english, chinese }, Message { english: fix, chinese: remedy }) =
                    (skipped.describe(), skipped.reason.fix());
                Err(Error::input(message!(
                    "{english}. That is most of the table: {fix}",
                    "{chinese}。大部分行都是如此：{remedy}"
                )))
            }
        }
    }
}

impl Input {
    /// The account of the rows read so far, or an error if they show that the table is being misread.
    pub fn report(&self) -> Result<InputReport> {
        let program = self.binder.program();
        let columns = self.bindings.iter().flat_map(|binding| &binding.sinks).map(|(_, meter)| meter.report.clone());
        let unused = (0..self.bindings.len()).filter(|&column| !self.is_used(column)).collect();
        let mut report = InputReport::new(&self.name, self.rows, &self.table, columns.collect(), unused);
        let fed = self.fed_fields();
        let names =
            |fields: Vec<FieldId>| fields.into_iter().map(|field| program.field_name(field).to_string()).collect();
        report.overridden = names(modified_among(program, &fed));
        report.unfed = names(self.needed.iter().copied().filter(|field| !fed.contains(field)).collect());

        // A key of JSON Lines may be yet to come, until the last line.
        let is_judged = self.ended || self.feeders.is_empty() && !self.bindings.is_empty();
        let checked = report.check().and_then(|()| if is_judged { self.check_columns() } else { Ok(()) });
        checked.map(|()| report).map_err(|error| error.at(&self.name))
    }

    fn is_used(&self, column: usize) -> bool {
        let binding = &self.bindings[column];
        !binding.sinks.is_empty()
            || binding.key.is_some_and(|key| matches!(key, Key::Time(_) | Key::Scenario) || self.members.is_some())
    }

    fn fed_fields(&self) -> HashSet<FieldId> {
        let field = |sink: &Sink| if let Sink::Field(target) = sink { Some(target.field()) } else { None };
        self.feeders.keys().filter_map(field).collect()
    }

    fn unfed(&self, field: FieldId) -> Message {
        let (program, columns) = (self.binder.program(), &self.table.columns.names);
        let (name, declared) = (program.field_name(field), program.scale(field).unit.map(|unit| program.text(unit)));
        let clash = columns.iter().find_map(|column| Some((excerpt(column), self.binder.other_unit(column, field)?)));
        match clash.zip(declared) {
            Some(((column, unit), declared)) => {
                let unit = excerpt(&unit);
                message!(
                    "no column feeds `{name}`: it is in {declared}, and `{column}` in {unit}; if those are one unit, pass --map '{column}={name}'",
                    "没有列对应 `{name}`：它的单位是 {declared}，而 `{column}` 是 {unit}；若二者是同一单位，请加 --map '{column}={name}'"
                )
            }
            None => message!(
                "no column feeds `{name}`; name one so, pass --map COLUMN={name}, or give the field an initial value",
                "没有列对应 `{name}`；请给一列取这个名字，加 --map 列名={name}，或给该字段一个初值"
            ),
        }
    }

    pub(super) fn check_columns(&self) -> Result<()> {
        let (program, options, fed) = (self.binder.program(), &self.options, self.fed_fields());
        let present: HashSet<String> = self.table.columns.names.iter().map(|name| plain(name)).collect();
        let mapped = options.map.iter().map(|(column, _)| ("--map", column));
        let timed = options.time.iter().map(|column| ("--time", column));
        let mut asked = mapped.chain(timed).chain(options.labels.iter().map(|column| ("--score", column)));
        let moves = self.members.as_ref().and_then(|members| parent_of(program, members.state));
        let is_steered = self.has_key(Key::Scenario) || moves.is_some_and(|parent| self.has_key(Key::IdOf(parent)));

        let Message { english, chinese } =
            if let Some((option, column)) = asked.find(|(_, column)| !present.contains(&plain(column))) {
                message!("there is no column `{column}` for {option}", "找不到 {option} 所指的列 `{column}`")
            } else if let Some(field) = self.needed.iter().find(|field| !fed.contains(field)) {
                self.unfed(*field)
            } else if let Some(members) = self.members.as_ref().filter(|members| !self.has_id_of(members.state)) {
                let name = program.state_name(members.state);
                message!(
                    "`{name}` is a population; add an `id` column, or name instances as in `{name}[ID].…`",
                    "`{name}` 是群体；请添加 `id` 列，或写成 `{name}[ID].…` 的形式"
                )
            } else if self.feeders.is_empty() && !is_steered {
                let feedable = all_fields(program).filter(|&field| !is_derived(program, field));
                let fields = listed(feedable.map(|field| program.field_name(field)));
                message!(
                    "no column names a field that takes readings ({fields}); rename one, or pass --map COLUMN=FIELD",
                    "没有一列对应可接受读数的字段（{fields}）；请给列改名，或加 --map 列名=字段"
                )
            } else {
                return Ok(());
            };
        let (english, columns) = (in_english(&english), listed(&self.table.columns.names));
        Err(Error::input(message!(
            "{english}\n  its columns: {columns} (if these look wrong, pass --delimiter or --encoding)",
            "{chinese}\n  现有的列：{columns}（若与文件不符，请加 --delimiter 或 --encoding）"
        )))
    }
}

fn modified_among(program: &Program, fields: &HashSet<FieldId>) -> Vec<FieldId> {
    let rules = (0..program.rule_count()).map(|rule| program.rule(RuleId(rule)));
    let targets =
        rules.flat_map(|row| row.shape.header.modifications().map(move |(change, _)| row.id(change.target.field)));
    let mut modified: Vec<FieldId> = targets.filter(|field| fields.contains(field)).collect();
    modified.sort_unstable();
    modified.dedup();
    modified
}
