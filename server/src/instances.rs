//! Brings a population in line with a table: on request, and at a start whose `--instances` file has changed.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use axum::http::StatusCode;
use serde_json::json;
use tokio::task::block_in_place;
use worldscript::{Enrolment, InputReport, Result, Roster, Source, message, population_named, read_roster};

use crate::driver::{Alarm, Applied};
use crate::fault::Fault;
use crate::log;
use crate::record::{Author, Change, Intent};
use crate::server::{Outcome, Server};

/// Holds the tables of the last start, by population.
const LIST: &str = "launch";
const KEY: &str = "instances";

type Tables = BTreeMap<String, Vec<Enrolment>>;

#[derive(Clone, Copy)]
pub struct Sync {
    pub dry_run: bool,
    /// Whether those that the table lacks stay.
    pub keep: bool,
    /// Whether most of the population may be retired at once.
    pub force: bool,
}

impl Server {
    pub async fn change_instances(&self, roster: Roster, by: Author, dry_run: bool) -> Outcome<Applied> {
        let intent = Intent::new(Change::Roster(roster), by, None);
        self.request(move |driver, reply| driver.submit(intent, dry_run, reply)).await
    }

    fn read_table(&self, state: &str, source: (Source, bool)) -> Result<(Roster, InputReport)> {
        block_in_place(|| {
            read_roster(&self.directory(), state, source, &self.config.records.format, &self.config.compile.limits)
        })
    }

    async fn ids_of(&self, state: &str) -> Result<Vec<String>, Fault> {
        let name = state.to_owned();
        let members = self.act(move |driver| {
            let world = &driver.served().world;
            Ok(world.instances().of(Some(population_named(world.program(), &name)?)).clone())
        });
        let members = members.await?.value;
        Ok(block_in_place(|| (0..members.count).map(|row| members.label(row).to_string()).collect()))
    }

    pub async fn sync(&self, state: &str, source: Source, terms: Sync, by: Author) -> Outcome<Applied> {
        let ids = self.ids_of(state).await?;
        let needs_ids = ids.is_empty() || ids.iter().zip(0..).any(|(id, row)| id.parse() != Ok::<usize, _>(row));
        let (mut roster, report) = self.read_table(state, (source, needs_ids))?;
        let (listed, all) = (HashSet::<&str>::from_iter(roster.listed.iter().map(|it| &*it.id)), ids.len());
        let retired = Vec::from_iter(ids.into_iter().filter(|id| !terms.keep && !listed.contains(&**id)));
        let count = retired.len();
        // A table that was cut short, or is of another fleet, must not wipe this one out.
        if count > 1 && 2 * count > all && !terms.force && !terms.dry_run {
            let fault = message!(
                "the table lacks {count} of the {all} instances of `{state}`; force it to retire them, or keep them",
                "表中缺少 `{state}` 的 {all} 个实例中的 {count} 个；要让它们退役请用 force，要保留请用 keep"
            );
            return Err(Fault::new(StatusCode::CONFLICT, "would_drop", fault));
        }
        roster.retired = retired;
        let mut answer = self.change_instances(roster, by, terms.dry_run).await?;
        let warnings = || report.warnings();
        answer.value.details["warnings"] =
            warnings().into_iter().map(|it| it.english + "\n").collect::<String>().into();
        answer.value.details["warnings_zh"] =
            warnings().into_iter().map(|it| it.chinese + "\n").collect::<String>().into();
        Ok(answer)
    }

    /// Applies what has been edited in each `--instances` file since the last start, and no more, so that devices which
    /// joined by themselves and limits that an operator set stay as they are.
    pub async fn follow_tables(&self, is_new: bool) -> Result<(), Fault> {
        let noted = self.reader.lock().unwrap().notes(LIST)?.into_iter().find(|(key, _)| key == KEY);
        let known: Option<Tables> = noted.and_then(|(_, tables)| serde_json::from_str(&tables).ok());
        let mut tables = known.clone().unwrap_or_default();
        for (state, path) in &self.config.instances {
            match self.follow_table(state, path, known.as_ref().filter(|_| !is_new)).await {
                Ok(Roster { state, listed, .. }) => drop(tables.insert(state, listed)),
                Err(fault) => {
                    let (path, [english, chinese]) = (path.display(), [fault.message.english, fault.message.chinese]);
                    let cause = message!("{path} was not applied: {english}", "{path} 未被应用：{chinese}");
                    self.raise_alarm(Alarm::InstancesRefused, None, cause);
                }
            }
            if known.is_none() && !is_new {
                let advice =
                    "the data folder does not say what the last table held; `ws instances sync` applies this one";
                log::warn("instances_not_compared", json!({"state": state, "advice": advice}));
            }
        }
        if known.as_ref() != Some(&tables) {
            self.tell(move |driver| driver.note(LIST, KEY.to_owned(), Some(json!(tables).to_string())));
        }
        Ok(())
    }

    /// Gives the whole table.
    async fn follow_table(&self, state: &str, path: &Path, known: Option<&Tables>) -> Result<Roster, Fault> {
        let (table, _) = self.read_table(state, (Source::file(path)?, false))?;
        let Some(earlier) = known.map(|known| known.get(&table.state).map_or(&[][..], Vec::as_slice)) else {
            return Ok(table);
        };
        let mut earlier: HashMap<&str, &Enrolment> = earlier.iter().map(|it| (&*it.id, it)).collect();
        let edits = |now: &Enrolment| match earlier.remove(&*now.id) {
            None => Some(now.clone()),
            Some(then) => (then != now).then(|| Enrolment {
                id: now.id.clone(),
                parent: now.parent.clone().filter(|_| now.parent != then.parent),
                values: now.values.iter().filter(|cell| !then.values.contains(cell)).cloned().collect(),
            }),
        };
        let listed = Vec::from_iter(table.listed.iter().filter_map(edits));
        if listed.len() + earlier.len() > 0 {
            let retired = self.ids_of(state).await?.into_iter().filter(|id| earlier.contains_key(&**id)).collect();
            let roster = Roster { state: table.state.clone(), listed, retired };
            let answer = self.change_instances(roster, Author::named("--instances"), false).await?;
            log::info("instances_changed", json!({"state": table.state, "counts": answer.value.details["counts"]}));
        }
        Ok(table)
    }
}
