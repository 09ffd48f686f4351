//! Does runs of one design, and measures them: as the lanes of an ensemble where that can be, and else one by one.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use worldscript_grammar::{Message, message};
use worldscript_vm::{Ensemble, Tape, Variant};

use super::Design;
use super::tally::{Errors, Extent, Tally};
use crate::output::Watched;
use crate::{Ending, Error, ErrorKind, Label, Patch, Result, Run, Score, Scorer, Watch, World, patch};

/// With fewer runs, a world for each is as quick.
const FEWEST_LANES: usize = 4;
/// More copies than this, or more memory for them, lose more in cache misses than they save in dispatch.
const MOST_LANES: usize = 256;
const CACHE: u64 = 8 << 20;
const STRIP: usize = 16;

/// The seed of a run, and the values that it has beyond its design's settings.
pub(crate) type Setup = (u64, Patch);

/// What one run has shown.
pub(crate) struct Outcome {
    pub ticks: u64,
    pub ending: Ending,
    pub scores: Vec<Score>,
    pub watched: Vec<Extent>,
    pub matched: Vec<Errors>,
}

pub(crate) struct Runs<'a> {
    design: &'a Design,
    watched: &'a [Watched],
    matched: Vec<Watched>,
    shared: Option<Shared>,
}

/// What all ensembles start from, with the input parsed once.
struct Shared {
    world: World,
    ensemble: Ensemble,
    scorers: Vec<Scorer>,
    ticks: u64,
    tape: Tape,
    /// By Tick, each column's label, if it has one.
    labels: Vec<Option<Label>>,
    warnings: Vec<Message>,
}

/// What so many runs have shown so far.
struct Measures {
    /// By event, and then by run.
    scorers: Vec<Vec<Scorer>>,
    watched: Vec<Tally>,
    matched: Vec<Tally>,
}

/// The one value that a name stands for, which of a population's field is its mean.
pub(crate) fn one_value(world: &World, name: &str) -> Result<Watched> {
    let [watched] = <[_; 1]>::try_from(Watch::new(world, &[name])?.columns).map_err(|_| {
        Error::new(
            ErrorKind::Name,
            message!("`{name}` is a state; name one of its fields", "`{name}` 是状态；请给出它的一个字段"),
        )
    })?;
    Ok(watched)
}

impl<'a> Runs<'a> {
    /// For about `count` runs at a time, which vary these keys.
    pub fn new(design: &'a Design, watched: &'a [Watched], keys: &[&str], count: usize) -> Result<Self> {
        let pilot = design.start(&(design.plan.seed, Patch::new()))?;
        let matched = design.job.input.matches.iter().map(|(name, _)| one_value(&pilot.world, name));
        let matched = matched.collect::<Result<Vec<_>>>().map_err(|error| error.at("--match"))?;
        let (program, vm) = (&design.program, pilot.world.vm());
        let lanes = count.min(((CACHE / vm.footprint().bytes.max(1)) as usize).clamp(STRIP, MOST_LANES));
        let can_share = lanes >= FEWEST_LANES.max(vm.batch_size())
            && design.job.patches.iter().next().is_none()
            && (program.evolutions.is_empty() || design.freeze_evolution && vm.scenarios().next().is_none())
            && watched.iter().chain(&matched).all(|it| Ensemble::shows(it.probe.readable))
            && keys.iter().all(|key| program.find_slot(key).is_some_and(Ensemble::can_vary));
        let world = can_share.then(|| design.world(design.plan.seed)).transpose()?;
        let shared = world.and_then(|world| Some((world.vm().ensemble(lanes)?, world)));
        let shared = shared.map(|(ensemble, world)| Shared::new(world, ensemble, pilot, matched.len())).transpose()?;
        Ok(Self { design, watched, matched, shared })
    }

    /// How many runs [`measure`](Self::measure) does side by side.
    pub fn at_once(&self) -> usize {
        self.shared.as_ref().map_or(1, |shared| shared.ensemble.count())
    }

    /// Does that many runs at most, up to the end of the Ticks that are `counted`, from 0. It gives none if it is stopped.
    pub fn measure(
        &self,
        setups: &[Setup],
        counted: Range<u64>,
        stop: &AtomicBool,
    ) -> Result<(Vec<Outcome>, Vec<Message>)> {
        match &self.shared {
            Some(shared) => Ok((self.side_by_side(shared, setups, counted, stop)?, shared.warnings.clone())),
            None => self.alone(&setups[0], counted, stop),
        }
    }

    fn measures(&self, scorers: &[Scorer], runs: usize) -> Measures {
        Measures {
            scorers: scorers.iter().map(|scorer| vec![scorer.clone(); runs]).collect(),
            watched: vec![Tally::of_values(runs); self.watched.len()],
            matched: vec![Tally::of_errors(runs); self.matched.len()],
        }
    }

    fn alone(&self, setup: &Setup, counted: Range<u64>, stop: &AtomicBool) -> Result<(Vec<Outcome>, Vec<Message>)> {
        let mut run = self.design.start(setup)?;
        let (mut measures, fresh) = (self.measures(&[], 1), run.scorers.clone());
        let ending = loop {
            let before = run.ticks_run();
            if stop.load(Ordering::Relaxed) {
                return Ok(Default::default());
            } else if before == counted.start {
                run.scorers.clone_from(&fresh);
            }
            let ending = if before < counted.end { run.advance()? } else { Some(Ending::Done) };
            for (tally, watched) in measures.watched.iter_mut().zip(self.watched) {
                tally.values[0] = watched.mean(&run.world);
            }
            if run.ticks_run() > before && before >= counted.start {
                measures.watched.iter_mut().for_each(Tally::add_values);
                self.compare(&run, &mut measures.matched);
            }
            if let Some(ending) = ending {
                break ending;
            }
        };
        let summary = run.finish(ending)?;
        let outcome = Outcome { scores: summary.scores.clone(), ..measures.outcome(0, summary.ticks, ending) };
        Ok((vec![outcome], summary.warnings()))
    }

    /// An instance's label is compared with its own value, and any other with the mean.
    fn compare(&self, run: &Run, tallies: &mut [Tally]) {
        let world = &run.world;
        for label in run.labels() {
            let Some(nth) = label.column.checked_sub(run.scorers.len()) else { continue };
            let own = self.matched[nth].each.filter(|&field| world.program().scope(field) == label.scope);
            tallies[nth].values[0] = match own {
                Some(field) => {
                    world.row_at(label.instance).map_or(f64::NAN, |row| world.vm().column(field).get(row as usize))
                }
                None => self.matched[nth].mean(world),
            };
            tallies[nth].add_errors(label.value);
        }
    }

    fn side_by_side(
        &self,
        shared: &Shared,
        setups: &[Setup],
        counted: Range<u64>,
        stop: &AtomicBool,
    ) -> Result<Vec<Outcome>> {
        let variant =
            |(seed, patch): &Setup| Ok(Variant { seed: *seed, patch: patch::resolve(&self.design.program, patch)? });
        let (mut ensemble, runs, end) = (shared.ensemble.clone(), setups.len(), shared.ticks.min(counted.end));
        ensemble.start(shared.world.vm(), &setups.iter().map(variant).collect::<Result<Vec<_>>>()?)?;
        let (mut measures, mut strengths) = (self.measures(&shared.scorers, runs), vec![0.0; runs]);
        let mut outcomes = Vec::from_iter(setups.iter().map(|_| None));
        let read = |ensemble: &Ensemble, measures: &mut Measures| {
            measures
                .watched
                .iter_mut()
                .zip(self.watched)
                .for_each(|(tally, it)| ensemble.read(it.probe.readable, &mut tally.values));
        };
        read(&ensemble, &mut measures);
        for tick in 0..end {
            if stop.load(Ordering::Relaxed) {
                return Ok(Vec::new());
            }
            ensemble.step(&shared.tape, tick as usize);
            read(&ensemble, &mut measures);
            if tick >= counted.start {
                let mut labels = shared.labels_of(tick as usize, shared.scorers.len() + self.matched.len());
                for (scorers, label) in measures.scorers.iter_mut().zip(&mut labels) {
                    ensemble.read(scorers[0].event(), &mut strengths);
                    let truth = label.map(|label| label.is_true());
                    scorers
                        .iter_mut()
                        .zip(&strengths)
                        .for_each(|(scorer, &it)| scorer.observe_one(tick + 1, it, truth));
                }
                for ((tally, matched), label) in measures.matched.iter_mut().zip(&self.matched).zip(labels) {
                    let Some(label) = label else { continue };
                    ensemble.read(matched.probe.readable, &mut tally.values);
                    tally.add_errors(label.value);
                }
                measures.watched.iter_mut().for_each(Tally::add_values);
            }
            let mut has_ended = false;
            for run in ensemble.collapsed().filter(|&run| run < runs) {
                has_ended |= outcomes[run].is_none();
                outcomes[run].get_or_insert_with(|| measures.outcome(run, tick + 1, Ending::Collapsed));
            }
            if has_ended && outcomes.iter().all(Option::is_some) {
                break;
            }
        }
        let ended =
            |(run, outcome): (_, Option<_>)| outcome.unwrap_or_else(|| measures.outcome(run, end, Ending::Done));
        Ok(outcomes.into_iter().enumerate().map(ended).collect())
    }
}

impl Shared {
    /// The pilot reads the input, and is used up.
    fn new(world: World, ensemble: Ensemble, mut pilot: Run, matches: usize) -> Result<Self> {
        let (mut tape, mut labels, scorers) = (Tape::default(), Vec::new(), pilot.scorers.clone());
        while pilot.record(&mut tape)? {
            let first = labels.len();
            labels.resize(first + scorers.len() + matches, None);
            pilot.labels().iter().for_each(|&label| labels[first + label.column] = Some(label));
        }
        let ticks = pilot.ticks.unwrap_or(tape.ticks() as u64);
        if ticks > 0 {
            pilot.world.check_time()?;
        }
        Ok(Self { world, ensemble, scorers, ticks, tape, labels, warnings: pilot.finish(Ending::Done)?.warnings() })
    }

    fn labels_of(&self, tick: usize, columns: usize) -> impl Iterator<Item = Option<Label>> {
        (0..columns).map(move |column| self.labels.get(tick * columns + column).copied().flatten())
    }
}

impl Measures {
    fn outcome(&self, run: usize, ticks: u64, ending: Ending) -> Outcome {
        Outcome {
            ticks,
            ending,
            scores: self.scorers.iter().map(|scorers| scorers[run].score()).collect(),
            watched: self.watched.iter().map(|tally| tally.extent(run)).collect(),
            matched: self.matched.iter().map(|tally| tally.errors(run)).collect(),
        }
    }
}
