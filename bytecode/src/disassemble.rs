//! Lists all of an image, numbered as the verifier's messages number it.

use std::fmt::{Display, Formatter, Result};

use crate::listing::mnemonic;
use crate::names::displayed;
use crate::words::printable;
use crate::{
    Evolution, FieldId, FormulaId, Image, Initial, Intake, LinkId, Num, Objective, PatchTable, Program, Ref, RefKind,
    Role, Row, RuleId, Schedule, Scope, Shape, Slew, Slot, Step, TextId, Topology, TrackId, Words,
};

impl Program {
    /// It is written as it is shown, so that listing a large program takes no memory.
    pub fn disassembly(&self) -> impl Display + '_ {
        displayed(|out| Listing { program: self, out }.all())
    }
}

struct Listing<'a, 'f> {
    program: &'a Program,
    out: &'a mut Formatter<'f>,
}

impl Listing<'_, '_> {
    fn all(&mut self) -> Result {
        let (program, unpatched) = (self.program, PatchTable::default());
        writeln!(self.out, "image, format version {}", Image::ENVELOPE.version)?;
        writeln!(self.out, "precision {}", program.precision.bits())?;
        (program.settings.iter())
            .try_for_each(|(setting, value)| writeln!(self.out, "{} {value}", setting.english()))?;
        self.states()?;
        self.declarations(&unpatched)?;
        for (id, shape) in program.shapes.iter().enumerate() {
            write!(self.out, "\nshape {id}")?;
            self.shape(shape)?;
        }
        for (id, row) in (0..).map(RuleId).zip(program.rules.rows(&program.shapes)) {
            write!(self.out, "\nrule {} {}", id.0, program.rule_label(id, program.spelling()))?;
            self.row(&row, &program.rule_words(id, &unpatched).rule())?;
        }
        for (id, row) in program.formulas.rows(&program.shapes).enumerate() {
            write!(self.out, "\nformula {id}")?;
            self.row(&row, &Words::new(program, row).condition())?;
        }
        for (id, block) in program.evolutions.iter().enumerate() {
            write!(self.out, "\nEvolve block {id} {}", self.text(block.name))?;
            self.evolution(block)?;
        }
        program.experiences.iter().enumerate().try_for_each(|(id, entry)| {
            writeln!(
                self.out,
                "\nexperience {id} {:?} scenario={:?} score={}",
                entry.name, entry.scenario, entry.score
            )?;
            entry.values.iter().try_for_each(|(key, value)| writeln!(self.out, "    {} = {value}", printable(key)))
        })
    }

    fn states(&mut self) -> Result {
        let program = self.program;
        for (id, state) in (0..).zip(&program.states) {
            write!(self.out, "\nstate {id} {} {}", program.text(state.name), mnemonic(state.domain))?;
            if let Some(population) = state.population {
                let ceiling = population.ceiling.map(|ceiling| format!("~{ceiling}")).unwrap_or_default();
                let size = population
                    .grid()
                    .map_or(population.count.to_string(), |[rows, columns]| format!("{rows}×{columns}"));
                write!(self.out, " ×{size}{ceiling}{}", self.scope(population.parent))?;
                match population.topology {
                    Topology::Network { is_directed: false } => {}
                    Topology::Network { is_directed: true } => self.out.write_str(" directed")?,
                    Topology::Grid { has_diagonals, wraps, .. } => {
                        write!(self.out, " neighbours={} wrap={}", if has_diagonals { 8 } else { 4 }, u8::from(wraps))?
                    }
                }
            }
            writeln!(self.out)?;
            program.fields_of(id.into()).try_for_each(|field| self.field(field))?;
        }
        writeln!(self.out)
    }

    fn field(&mut self, id: FieldId) -> Result {
        let (field, scale) = (self.program.field(id), self.program.scale(id));
        let unit = scale.unit.map(|unit| self.text(unit)).unwrap_or_default();
        write!(self.out, "    field {} {} {unit}{scale}", id.0, self.program.text(field.name))?;
        match field.role {
            Role::Derived(formula) => write!(self.out, " = formula {}", formula.0),
            Role::Plain => Ok(()),
            role => write!(self.out, " {}", mnemonic(role)),
        }?;
        match field.initial {
            Initial::Default => Ok(()),
            Initial::Between([least, most]) if least == most => write!(self.out, " initial={least}"),
            Initial::Between([least, most]) => write!(self.out, " initial=[{least}, {most}]"),
            Initial::Formula(formula) => write!(self.out, " initial=formula {}", formula.0),
        }?;
        field.delta_max().map_or(Ok(()), |share| write!(self.out, " Δmax={share}"))?;
        if let Some(Intake { missing, sampling, .. }) = self.program.intake(id) {
            write!(self.out, " readings={} missing={missing:?}", sampling.english())?;
        }
        let flags = [
            (scale.is_quantity, "quantity"),
            (field.slew == Slew::Instant, "instant"),
            (field.sums, "sums"),
            (field.is_nullable, "nullable"),
            (field.reports_cuts, "reports-cuts"),
        ];
        flags.into_iter().filter(|flag| flag.0).try_for_each(|(_, name)| write!(self.out, " {name}"))?;
        writeln!(self.out)
    }

    fn declarations(&mut self, unpatched: &PatchTable) -> Result {
        let (program, spelling) = (self.program, self.program.spelling());
        for (id, parameter) in program.parameters.iter().enumerate() {
            write!(self.out, "parameter {id} {} = {}", program.text(parameter.name), parameter.value)?;
            parameter.bounds.map_or(Ok(()), |[low, high]| write!(self.out, " [{low}, {high}]"))?;
            writeln!(self.out, " span={}", parameter.span)?;
        }
        for (noun, list) in [("event", &program.events), ("deviation", &program.deviations)] {
            for (id, declared) in list.iter().enumerate() {
                writeln!(self.out, "{noun} {id} {}{}", program.text(declared.name), self.scope(declared.scope))?;
            }
        }
        for id in 0..program.links.len() as u32 {
            writeln!(self.out, "link {id}: {}", program.link_words(LinkId(id), unpatched, spelling))?;
        }
        for (id, track) in (0..).zip(&program.tracks) {
            write!(self.out, "Track {id}: {}, horizon={}", program.track_words(TrackId(id), spelling), track.horizon)?;
            track.labels.iter().try_for_each(|&label| write!(self.out, " {:?}", program.text(label)))?;
            writeln!(self.out)?;
        }
        for (id, &field) in program.computed.iter().enumerate() {
            writeln!(self.out, "computed entry {id}: {}", program.field_name(field))?;
        }
        (program.unit_clashes.iter().enumerate())
            .try_for_each(|(id, &words)| writeln!(self.out, "unit clash {id}: {}", self.text(words)))
    }

    fn shape(&mut self, shape: Shape) -> Result {
        let given = &shape.attributes;
        write!(self.out, "{}", self.scope(shape.scope))?;
        for (name, at) in [
            ("threshold", given.threshold),
            ("weights", given.weights),
            ("references", given.references),
            ("sustain", given.sustain),
            ("cooldown", given.cooldown),
            ("release", given.release),
        ] {
            at.map_or(Ok(()), |at| write!(self.out, " {name}={at}"))?;
        }
        given.forecast.map_or(Ok(()), |track| write!(self.out, " forecast={track}"))?;
        writeln!(
            self.out,
            "{}{}",
            if given.rising { " rising" } else { "" },
            if given.dormant { " dormant" } else { "" }
        )?;
        for (reg, instruction) in shape.code() {
            writeln!(
                self.out,
                "    {reg} = {instruction}{}",
                if given.weighted == Some(reg) { " weighted" } else { "" }
            )?;
        }
        writeln!(self.out, "    result {}", shape.result)?;
        (shape.all_actions()).try_for_each(|(action, otherwise)| {
            writeln!(self.out, "    {}{action}", if otherwise { "else " } else { "" })
        })
    }

    fn row(&mut self, row: &Row, words: &str) -> Result {
        let program = self.program;
        write!(self.out, ": shape {}", row.shape_id.0)?;
        for (at, kind) in (0..).map(Ref).zip(&row.shape.refs) {
            write!(self.out, " {at}=")?;
            match kind {
                RefKind::Track => write!(self.out, "Track({})", row.refs[at.index()]),
                RefKind::Text => write!(self.out, "{:?}", program.text(row.id(at))),
                _ => self.out.write_str(&program.reference_name(row, at, None)),
            }?;
        }
        (0..row.shape.numbers).map(Num).try_for_each(|at| write!(self.out, " {at}={}", row.written(at)))?;
        writeln!(self.out)?;
        words.lines().try_for_each(|line| writeln!(self.out, "    | {line}"))
    }

    fn evolution(&mut self, block: &Evolution) -> Result {
        match block.schedule {
            Schedule::Every(period) => writeln!(self.out, " every {period}"),
            Schedule::When(condition) => writeln!(self.out, " when formula {}", condition.0),
        }?;
        self.line("target", None, &block.slots)?;
        for change in &block.changes {
            let step = match change.step {
                Step::Add(amount) => format!("add {amount}"),
                Step::Multiply(factor) => format!("multiply {factor}"),
                Step::Switch(on) => format!("switch {}", if on { "on" } else { "off" }),
            };
            self.line(&step, change.guard, &change.slots)?;
        }
        for search in &block.searches {
            let objective = match search.objective {
                Objective::Deviation(id) => self.program.deviation_name(id).to_owned(),
                Objective::Expression(formula) => format!("formula {}", formula.0),
            };
            let window = search.window.map(|ticks| format!(" over {ticks}")).unwrap_or_default();
            self.line(&format!("search {objective}{window}"), search.guard, &search.slots)?;
        }
        let recalls = block.recalls.iter().map(|recall| ("recall", recall.name, recall.guard));
        let deposits = block.deposits.iter().map(|&name| ("deposit", name, None));
        let scenarios = block.scenarios.iter().map(|&name| ("scenario", name, None));
        (recalls.chain(deposits).chain(scenarios))
            .try_for_each(|(verb, name, guard)| self.line(&format!("{verb} {:?}", self.program.text(name)), guard, &[]))
    }

    fn line(&mut self, start: &str, guard: Option<FormulaId>, slots: &[Slot]) -> Result {
        write!(self.out, "    {start}")?;
        slots.iter().try_for_each(|&slot| write!(self.out, " {}", self.program.key(slot)))?;
        guard.map_or(Ok(()), |guard| write!(self.out, " when formula {}", guard.0))?;
        writeln!(self.out)
    }

    fn scope(&self, scope: Scope) -> String {
        scope.map(|state| format!(" of {}", self.program.state_name(state))).unwrap_or_default()
    }

    fn text(&self, id: TextId) -> String {
        printable(self.program.text(id))
    }
}
