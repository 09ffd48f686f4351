//! Runs the past again under each candidate of a round, a share at a time.

use std::sync::Arc;

use worldscript_bytecode::{Objective, Slot};
use worldscript_lanes::{Runner, Vectors};

use super::past::Past;
use super::round::Round;
use super::scores::{Part, Scores};
use crate::executable::Executable;
use crate::key::{Key, OfObjective};
use crate::{Capture, Ensemble, Variant, World};

/// All of it follows from the round and the past. So a copy or a snapshot leaves it out, and starts the work again.
#[derive(Default)]
pub(super) struct Replay {
    /// Kept from round to round, with the load that it is of.
    player: Option<(Arc<Executable>, Player)>,
    /// By candidate. There are none before the work has started.
    variants: Vec<Variant>,
    /// The cells of the objective.
    cells: Vec<(Part, usize)>,
    /// The Ticks that the player has run.
    done: u64,
    pub scores: Scores,
}

enum Player {
    Lanes(Box<Ensemble>),
    /// A world that takes the candidates one after another.
    InTurn(Box<World>),
}

impl Clone for Replay {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Player {
    fn new(Capture { executable, live, instances, .. }: &Capture) -> Self {
        let lanes = executable.pace.has_lanes.then(|| Ensemble::new(executable, live, executable.pace.candidates));
        lanes.flatten().map(Box::new).map(Self::Lanes).unwrap_or_else(|| {
            let runner = Runner::new(Vectors::default(), 1, Runner::PARALLEL_FROM);
            Self::InTurn(Box::new(World::of(executable.clone(), live.clone(), instances.clone(), runner)))
        })
    }
}

impl Replay {
    pub fn has_started(&self) -> bool {
        !self.variants.is_empty()
    }

    pub fn stop(&mut self) {
        self.variants.clear();
    }

    /// Each patch is all in which a candidate differs from the origin.
    pub fn start(&mut self, origin: &Capture, objective: Objective, patches: impl Iterator<Item = Vec<(Slot, f64)>>) {
        let Capture { executable, live, .. } = origin;
        if !self.player.as_ref().is_some_and(|(own, _)| Arc::ptr_eq(own, executable)) {
            self.player = Some((executable.clone(), Player::new(origin)));
        }
        self.variants = patches.map(|patch| Variant { seed: live.seed, patch }).collect();
        let parts =
            [(Part::Loss, OfObjective::Loss), (Part::Excess, OfObjective::Excess), (Part::Count, OfObjective::Count)];
        let cell = |of| executable.cell(&live.machine, Key::Objective(objective, of)).expect("an objective is kept");
        self.cells = parts.map(|(part, of)| (part, cell(of))).into();
        self.done = 0;
    }

    /// Does an even share of the work that is left. `None` if the past or the numbers do not fit the round.
    pub fn advance(&mut self, round: &Round, past: &Past, runner: &mut Runner) -> Option<()> {
        let Self { player, variants, cells, done, scores } = self;
        let (player, origin) = (&mut player.as_mut()?.1, &past.epoch_of(round.ticks.start)?.origin);
        let length = round.ticks.end - round.ticks.start;
        let all = if let Player::Lanes(_) = player { length } else { length.saturating_mul(variants.len() as u64) };
        if *done == 0 {
            scores.reset(variants.len(), round.window);
        }
        for _ in 0..(all - *done).div_ceil(round.left) {
            let (turn, elapsed) = ((*done / length) as usize, *done % length);
            let (tick, scored) = (round.ticks.start + elapsed, (elapsed + round.window).checked_sub(length));
            let epoch = past.epoch_of(tick)?;
            let position = (tick - epoch.ticks().start) as usize;
            match player {
                Player::Lanes(ensemble) => {
                    if elapsed == 0 {
                        ensemble.start_from(&origin.live, variants).ok()?;
                    }
                    ensemble.step(&epoch.tape, position);
                    if let Some(nth) = scored {
                        cells.iter().for_each(|&(part, cell)| ensemble.add(cell, scores.sums(nth, part)));
                        scores
                            .sums(nth, Part::Unrest)
                            .iter_mut()
                            .zip(ensemble.unrest())
                            .for_each(|(sum, own)| *sum += own);
                    }
                }
                Player::InTurn(world) => {
                    if elapsed == 0 {
                        world.live.clone_from(&origin.live);
                        world.instances.clone_from(&origin.instances);
                        world.patch(&variants[turn].patch).ok()?;
                    }
                    // A large world is shared among the threads that are running already.
                    std::mem::swap(&mut world.runner, runner);
                    world.play(&epoch.tape, position);
                    std::mem::swap(&mut world.runner, runner);
                    if let Some(nth) = scored {
                        let each = cells.iter().map(|&(part, cell)| (part, world.live.machine.cells().get(cell)));
                        let each = each.chain([(Part::Unrest, world.live.health.unrest)]);
                        each.for_each(|(part, value)| scores.sums(nth, part)[turn] += value);
                    }
                }
            }
            *done += 1;
        }
        Some(())
    }
}
