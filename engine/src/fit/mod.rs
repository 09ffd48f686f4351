//! Finds the values of some keys with which a program suits a table best, by CMA-ES.

mod report;

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicBool, Ordering};

use fcmaes_core::{Cmaes, CmaesParams, Fitness};
use rayon::prelude::*;
use serde::{Serialize, Serializer};
use worldscript_grammar::{Message, message};
use worldscript_stdlib::LARGEST;

use crate::number::significant;
use crate::output::Watched;
use crate::sweep::runs::{Outcome, Runs, Setup, one_value};
use crate::sweep::{Design, Values, refusal, thread_pool, with_pulse};
use crate::{CompileOptions, Ending, Loaded, Patch, Program, ProgramFile, Result, Script};

/// The runs of a generation where they are lanes, and so nearly free.
const GENERATION: usize = 64;
/// A descent ends when the better half of a generation is this close to the best, or has long found nothing better.
const AGREEMENT: f64 = 1e-5;
const PATIENCE: u32 = 30;
const MOST_GENERATIONS: usize = 1000;

/// The field that holds an expression to be minimised.
const OBJECTIVE: &str = "minimised_expression";

/// A [`Design`] that has been checked for fitting. The loss is the sum of each match's root mean square error, each score's
/// false-alarm and miss rates, and the mean of each watched value.
pub struct Fit {
    design: Design,
    minimised: Vec<Watched>,
    /// By key: its ends, and whether it is whole.
    axes: Vec<([f64; 2], bool)>,
    /// The positions of the keys that are weights of one chain, and whether they are all of it.
    chains: Vec<(Vec<usize>, bool)>,
    start: Patch,
    holdout: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Fitted {
    #[serde(serialize_with = "as_object")]
    pub best: Patch,
    pub loss: f64,
    pub runs: usize,
    /// What the program had before, and its loss.
    #[serde(serialize_with = "as_object")]
    pub start: Patch,
    pub start_loss: f64,
    /// The Ticks that were fitted, from the first.
    pub ticks: u64,
    pub holdout: Option<Holdout>,
    #[serde(skip)]
    pub warnings: Vec<Message>,
}

/// The same losses on the Ticks that the search did not see.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Holdout {
    pub ticks: u64,
    pub loss: f64,
    pub start_loss: f64,
}

fn as_object<S: Serializer>(patch: &Patch, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(patch.iter().map(|(key, value)| (key, value)))
}

/// The ends that a key declares, where no others are given.
pub fn declared_range(program: &Program, key: &str) -> Result<Values> {
    match program.bounds(program.slot(key)?).into_inner() {
        (low, high) if high - low <= 1e9 => Ok(Values::Between(low, high)),
        _ => Err(refusal(message!(
            "`{key}` has no bounds to search within; give them, as in `{key}=0:10`",
            "`{key}` 没有可供搜索的范围；请给出范围，如 `{key}=0:10`"
        ))),
    }
}

/// Loads a program so that an expression can be watched, and gives the name to watch. Anything more than a name takes a source.
pub fn load_minimising(file: ProgramFile, expression: &str, options: &CompileOptions) -> Result<(Loaded, String)> {
    let script = if let ProgramFile::Source(script) = &file { Some(script.clone()) } else { None };
    let loaded = file.load(options)?;
    let instances = worldscript_bytecode::Instances::declared(&loaded.program);
    let is_name =
        loaded.program.find_field(expression).is_some() || loaded.program.lookup(expression, &instances).is_some();
    let Some(script) = script.filter(|_| !is_name) else { return Ok((loaded, expression.to_owned())) };
    let text = format!("{}\nState {OBJECTIVE}[-inf,inf] = 0 + ({expression})\n", script.text);
    let options = CompileOptions { precision: Some(loaded.program.precision), ..options.clone() };
    Ok((Script { text, ..script }.load(&options)?, OBJECTIVE.to_owned()))
}

fn loss(outcome: &Outcome) -> f64 {
    let errors = outcome.matched.iter().map(|errors| errors.root_mean_square);
    let parts = errors.chain(outcome.scores.iter().map(|score| score.error_rates()));
    let total: f64 = parts.chain(outcome.watched.iter().map(|extent| extent.mean)).sum();
    if total.is_nan() || outcome.ending == Ending::Collapsed { LARGEST } else { total }
}

impl Fit {
    /// Its plan gives each key's ends and the one seed of all runs. `holdout` is the share of the Ticks, from the end, that
    /// only judges the result. Evolution is frozen.
    pub fn new(design: Design, holdout: f64) -> Result<Self> {
        let design = Design { freeze_evolution: true, ..design };
        let (world, program) = (design.check()?, &design.program);
        let (mut axes, mut start, mut tied) = (Vec::new(), Patch::new(), BTreeMap::<_, Vec<_>>::new());
        for (key, values) in &design.plan.vary {
            let (&Values::Between(low, high), slot) = (values, program.slot(key)?) else {
                return Err(refusal(message!(
                    "`{key}` needs its ends, as LOW:HIGH",
                    "`{key}` 需要给出范围：下限:上限"
                )));
            };
            if low >= high {
                return Err(refusal(message!("`{key}` needs its lower end first", "`{key}` 的下限应写在前面")));
            }
            if let Some(first) = slot.weight(0) {
                tied.entry(first).or_default().push(axes.len());
            }
            axes.push(([low, high], program.is_whole(slot)));
            start.push((key.clone(), significant(world.vm().patches().value(program, slot), 12)));
        }
        let chain =
            |(first, positions): (_, Vec<_>)| (positions.clone(), positions.len() == program.tied(first).count());
        let chains = tied.into_iter().map(chain).collect();
        let minimised = design.watch.iter().map(|name| one_value(&world, name)).collect::<Result<Vec<_>>>();
        let minimised = minimised.map_err(|error| error.at("--minimise"))?;
        let fault = if axes.is_empty() {
            message!("a fit needs a key to vary; give --vary KEY", "拟合需要可调的键；请给出 --vary 键")
        } else if minimised.len() + design.job.scores.len() + design.job.input.matches.len() == 0 {
            message!(
                "a fit needs an aim; give --match, --score or --minimise",
                "拟合需要目标；请给出 --match、--score 或 --minimise"
            )
        } else if !(0.0..1.0).contains(&holdout) {
            message!("--holdout is a share from 0 up to 1, such as 0.3", "--holdout 是 0 到 1 之间的比例，如 0.3")
        } else {
            return Ok(Self { design, minimised, axes, chains, start, holdout });
        };
        Err(refusal(fault))
    }

    /// One descent, and then more from other places until so many runs are done. With 0 threads it takes all cores, which
    /// changes no result.
    ///
    /// `progress` is told many times a second of the runs so far and the least loss. If it breaks, the best so far is given.
    pub fn run(
        &self,
        least_runs: usize,
        threads: usize,
        mut progress: impl FnMut(usize, f64) -> ControlFlow<()>,
    ) -> Result<Fitted> {
        let (pool, state) = (thread_pool(threads)?, std::sync::Mutex::new((0, f64::NAN)));
        let lock = || state.lock().expect("nothing panics while it holds this");
        let tell = || {
            let (runs, loss) = *lock();
            progress(runs, loss)
        };
        with_pulse(&pool, tell, |stop| {
            let runs = Runs::new(&self.design, &self.minimised, &self.design.keys(), GENERATION)?;
            let mut search = Search::new(self, runs, stop)?;
            for descent in 0.. {
                search.descend(descent, |fitted| *lock() = (fitted.runs, fitted.loss))?;
                if search.fitted.runs >= least_runs || stop.load(Ordering::Relaxed) {
                    break;
                }
            }
            search.conclude()
        })
    }

    /// The values at a point of the unit cube, with few enough digits to be typed again.
    fn values_at(&self, point: &[f64]) -> Patch {
        let value = |(&share, &([low, high], is_whole)): (&f64, &([f64; 2], bool))| match is_whole {
            true => (low + share * (high + 1.0 - low)).floor().clamp(low, high),
            false => Values::within(low, high, share),
        };
        let mut values = Vec::from_iter(point.iter().zip(&self.axes).map(value));
        // A chain's weights sum to 1, so some of them cannot exceed that, and all of them cannot be 0.
        for (positions, is_complete) in &self.chains {
            let sum: f64 = positions.iter().map(|&position| values[position]).sum();
            for &position in positions.iter().filter(|_| *is_complete || sum > 1.0) {
                values[position] =
                    significant(if sum > 0.0 { values[position] / sum } else { 1.0 / positions.len() as f64 }, 9);
            }
        }
        self.start.iter().map(|(key, _)| key.clone()).zip(values).collect()
    }
}

struct Search<'a> {
    fit: &'a Fit,
    runs: Runs<'a>,
    stop: &'a AtomicBool,
    all_ticks: u64,
    fitted: Fitted,
}

impl<'a> Search<'a> {
    fn new(fit: &'a Fit, runs: Runs<'a>, stop: &'a AtomicBool) -> Result<Self> {
        let all_ticks = if fit.holdout > 0.0 { fit.design.count_ticks()? } else { u64::MAX };
        let ticks = all_ticks - (all_ticks as f64 * fit.holdout).round() as u64;
        let (outcomes, warnings) =
            runs.measure(&[(fit.design.plan.seed, Patch::new())], 0..ticks, &AtomicBool::new(false))?;
        let (start_loss, start) = (loss(&outcomes[0]), fit.start.clone());
        let is_within = start.iter().zip(&fit.axes).all(|((_, value), ([low, high], _))| (low..=high).contains(&value));
        let (best, loss) = (start.clone(), if is_within { start_loss } else { f64::INFINITY });
        let fitted = Fitted { best, loss, runs: 1, start, start_loss, ticks, holdout: None, warnings };
        Ok(Self { fit, runs, stop, all_ticks, fitted })
    }

    /// Fewer than the patches if it is stopped.
    fn losses(&self, patches: &[Patch], counted: Range<u64>, stop: &AtomicBool) -> Result<Vec<(f64, u64)>> {
        let setups: Vec<Setup> = patches.iter().map(|patch| (self.fit.design.plan.seed, patch.clone())).collect();
        let batches = setups.par_chunks(self.runs.at_once()).map(|some| self.runs.measure(some, counted.clone(), stop));
        let outcomes = batches.collect::<Result<Vec<_>>>()?.into_iter().flat_map(|(outcomes, _)| outcomes);
        Ok(outcomes.map(|outcome| (loss(&outcome), outcome.ticks)).collect())
    }

    fn descend(&mut self, descent: u64, mut tell: impl FnMut(&Fitted)) -> Result<()> {
        let (keys, seed) = (self.fit.axes.len(), self.fit.design.plan.seed.wrapping_add(descent));
        let size = if self.runs.at_once() > 1 { GENERATION } else { 8 + 4 * keys.min(14) };
        let cube = Fitness::bounded(keys, 1, &vec![0.0; keys], &vec![1.0; keys]);
        let centre = if descent == 0 { vec![0.5; keys] } else { cube.sample(&mut fcmaes_core::Rng::new(seed)) };
        let options = CmaesParams { popsize: size as i32, mu: size as i32 / 4, seed, ..CmaesParams::default() };
        let (mut optimiser, mut least, mut stalled) = (Cmaes::new(cube, &centre, &[0.3], &options), f64::INFINITY, 0);
        for generation in 0..MOST_GENERATIONS {
            let patches = Vec::from_iter(optimiser.ask().iter().map(|point| self.fit.values_at(point)));
            let mut losses =
                Vec::from_iter(self.losses(&patches, 0..self.fitted.ticks, self.stop)?.into_iter().map(|it| it.0));
            if losses.len() < size {
                break;
            }
            for (patch, &loss) in patches.into_iter().zip(&losses) {
                if loss < self.fitted.loss {
                    (self.fitted.best, self.fitted.loss) = (patch, loss);
                }
            }
            self.fitted.runs += size;
            tell(&self.fitted);
            let has_ended = optimiser.tell(&losses) != 0;
            losses.sort_by(f64::total_cmp);
            let margin = AGREEMENT * losses[0].abs();
            stalled = if losses[0] < least - margin { 0 } else { stalled + 1 };
            least = least.min(losses[0]);
            // The first generations may all lie on one plateau.
            if has_ended || stalled >= PATIENCE || generation >= 4 && losses[size / 2] - least <= margin {
                break;
            }
        }
        Ok(())
    }

    fn conclude(mut self) -> Result<Fitted> {
        let (both, never) = ([self.fitted.best.clone(), Patch::new()], &AtomicBool::new(false));
        let (loss, ticks) = self.losses(&both[..1], 0..self.fitted.ticks, never)?[0];
        if loss >= LARGEST {
            return Err(refusal(message!(
                "no run had a loss: each collapsed, or had no Tick with both a value and its measurement",
                "没有一次运行得出损失：它们或者崩溃，或者没有任何 Tick 同时有数值和测量值"
            )));
        }
        if self.fit.holdout > 0.0 {
            let losses = self.losses(&both, ticks..self.all_ticks, never)?;
            let [loss, start_loss] = [0, 1].map(|nth| significant(losses[nth].0, 7));
            self.fitted.holdout = Some(Holdout { ticks: self.all_ticks - ticks, loss, start_loss });
        }
        let [loss, start_loss] = [loss, self.fitted.start_loss].map(|loss| significant(loss, 7));
        Ok(Fitted { loss, start_loss, ticks, ..self.fitted })
    }
}
