//! Checks each row against the demands of its shape. This is the only stage whose work follows the number of rules.

use std::ops::Range;

use worldscript_stdlib::Threads;

use super::shapes::{Demand, Demands, RefDemand};
use super::{Flaw, Verdict, each, each_from, reaches, require};
use crate::starts::{RowStart, RowStarts};
use crate::{FieldId, Floats, Image, ImageError, Precision, RefKind, Role, Scope, Table};

/// How far from 1 the weights of a chain may add up, once each has been rounded to 32 bits.
const ROUNDING: f64 = 1e-5;

pub(super) fn check(image: &Image, demands: &Demands, threads: Threads) -> Result<[RowStarts; 2], ImageError> {
    let counts_agree = image.rule_names.len() == image.rules.shapes.len();
    require(counts_agree, "there is not one name for each").map_err(|flaw| flaw.at("rules".to_owned()))?;
    let mut open_to_all = vec![0; image.fields.len().div_ceil(64)];
    for (field, id) in image.fields.iter().zip((0..).map(FieldId)) {
        open_to_all[id.index() / 64] |=
            u64::from(field.role == Role::Plain && image.scope(id).is_none()) << (id.0 % 64);
    }
    let checker = Checker { image, demands, threads, open_to_all };
    Ok([
        checker.table("rule", &image.rules, |shape| shape.fits_rule)?,
        checker.table("formula", &image.formulas, |shape| shape.fits_formula)?,
    ])
}

#[inline(always)]
fn check_numbers(numbers: &[impl Copy + Into<f64>], demand: &Demand, precision: Precision) -> Verdict {
    let are_within =
        numbers.iter().zip(&demand.numbers).all(|(&it, meaning)| meaning.bounds().admits(it.into(), precision));
    require(are_within, "a number is out of the bounds of its use")?;
    let sum = demand.weights.map_or(1.0, |(first, count)| first.run(count).map(|at| numbers[at.index()].into()).sum());
    require((sum - 1.0).abs() <= ROUNDING, "its weights do not add up to 1")
}

struct Checker<'a> {
    image: &'a Image,
    demands: &'a Demands,
    threads: Threads,
    /// A bit for each field that any row may read and modify. Rows name fields all over a program, and this stays in
    /// the cache.
    open_to_all: Vec<u64>,
}

impl Checker<'_> {
    fn table(&self, noun: &str, table: &Table, fits: fn(&Demand) -> bool) -> Result<RowStarts, ImageError> {
        let whole = |verdict: Verdict| verdict.map_err(|flaw| flaw.at(format!("{noun}s")));
        let longest = table.shapes.len().max(table.refs.len()).max(table.numbers.len());
        whole(require(longest < u32::MAX as usize, "there are too many to number"))?;
        whole(require(
            table.numbers.as_slice().precision() == self.image.precision,
            "their numbers have another precision",
        ))?;
        let mut starts = RowStarts::new(table.shapes.len(), &self.image.shapes);
        let (mut refs, mut numbers) = (0, 0);
        each(noun, &table.shapes, |&id| {
            let demand = self.demands.of(id).ok_or(Flaw::Invalid("its shape does not exist"))?;
            require(fits(demand), "its shape has the ordinals, attributes or actions of another kind of row")?;
            starts.push(RowStart { refs: refs as u32, numbers: numbers as u32 });
            refs += demand.refs.len();
            numbers += demand.numbers.len();
            require(refs <= table.refs.len() && numbers <= table.numbers.len(), "it runs past the end of its table")
        })?;
        whole(require(
            (refs, numbers) == (table.refs.len(), table.numbers.len()),
            "the table goes on after its last row",
        ))?;
        let check = |rows: Range<usize>| each_from(rows.start, noun, rows, |at| self.row(table, at, starts.get(at)));
        self.threads.map(0..starts.len(), &check).into_iter().collect::<Result<(), _>>()?;
        Ok(starts)
    }

    #[inline]
    fn row(&self, table: &Table, index: usize, start: RowStart) -> Verdict {
        let demand = self.demands.of(table.shapes[index]).expect("it has a start");
        self.references(&table.refs[start.refs as usize..], demand)?;
        if demand.concerns_populations {
            super::populations::check(self.image, &start.row(table, index, &self.image.shapes))?;
        }
        match table.numbers.as_slice().slice(start.numbers as usize..table.numbers.len()) {
            Floats::Single(onward) => check_numbers(onward, demand, Precision::Single),
            Floats::Double(onward) => check_numbers(onward, demand, Precision::Double),
        }
    }

    #[inline]
    fn references(&self, ids: &[u32], Demand { refs, scope, .. }: &Demand) -> Verdict {
        for (&id, demand) in ids.iter().zip(refs) {
            let usual = demand.kind == RefKind::Field && demand.instances <= 1 && !demand.is_meter;
            if !(usual && self.open_to_all.get(id as usize / 64).is_some_and(|open| open >> (id % 64) & 1 == 1)) {
                self.reference(*scope, id as usize, demand)?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn reference(&self, scope: Scope, id: usize, demand: &RefDemand) -> Verdict {
        const MISSING: Flaw = Flaw::Invalid("it refers to something that does not exist");
        let image = self.image;
        match demand.kind {
            RefKind::Field => {
                let role = image.fields.get(id).ok_or(MISSING)?.role;
                require(role == Role::Plain || !demand.written, "it modifies a field that is not plain")?;
                let is_own_meter = role == Role::Flow && image.scope(FieldId(id as u32)) == scope;
                require(is_own_meter || !demand.is_meter, "it shows a flow in a field of another kind or scope")?;
                self.member(scope, FieldId(id as u32), demand)
            }
            RefKind::Track => self.member(scope, image.tracks.get(id).ok_or(MISSING)?.field, demand),
            RefKind::Event => {
                let owner = image.events.get(id).ok_or(MISSING)?.scope;
                require(!demand.written || owner.is_none() || owner == scope, "it raises another population's event")
            }
            RefKind::Deviation => {
                let owner = image.deviations.get(id).ok_or(MISSING)?.scope;
                require(owner == scope, "it records a deviation of another scope")
            }
            RefKind::Parameter => image.parameters.get(id).map(drop).ok_or(MISSING),
            RefKind::State => require(
                image.states.get(id).ok_or(MISSING)?.population.is_some(),
                "it names a state that is no population",
            ),
            RefKind::Rule => image.rule_names.get(id).map(drop).ok_or(MISSING),
            RefKind::Text => image.texts.ends.get(id).map(drop).ok_or(MISSING),
        }
    }

    fn member(&self, scope: Scope, field: FieldId, demand: &RefDemand) -> Verdict {
        let population = self.image.states[self.image.field(field).state.index()].population;
        // No instance of an open population is sure to be there.
        let count = population.map_or(1, |population| population.ceiling.map_or(population.count, |_| 0));
        require(demand.instances <= count, "it names an instance that the population does not have")?;
        let reached = !demand.reached || reaches(self.image, scope, self.image.scope(field));
        require(reached, "it names a field of a population that its scope does not reach")
    }
}
