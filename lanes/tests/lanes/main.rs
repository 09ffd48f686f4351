//! The machine as the VM uses it: jobs go in, and cells and flags come out.

mod kernels;
mod numbers;
mod ramps;
mod scheduling;

use worldscript_lanes::{
    Clock, Hierarchy, Job, JobId, Machine, Occasion, PlanError, Planner, Population, Recorder, Runner, Tape, Var,
    Vectors,
};
use worldscript_stdlib::Precision;

const PRECISIONS: [Precision; 2] = [Precision::Single, Precision::Double];

/// The first population of a [`Sketch`].
const MANY: Population = Some(0);

/// Several tiles, and a last strip that is not full.
const COUNT: u32 = 5003;

/// A plan in the making.
struct Sketch {
    planner: Planner,
    recorder: Recorder,
    hierarchy: Hierarchy,
    precision: Precision,
}

impl Sketch {
    fn new(precision: Precision, count: u32) -> Self {
        let mut hierarchy = Hierarchy::default();
        hierarchy.declare(0, count, None, Vec::new());
        let planner = Planner::new(precision, 0);
        Self { recorder: planner.recorders().next().unwrap(), planner, hierarchy, precision }
    }

    fn vars<const N: usize>(&mut self, population: Population) -> [Var; N] {
        [(); N].map(|()| self.planner.var(population, true))
    }

    fn job(&mut self, population: Population, write: impl FnOnce(&mut Job)) -> JobId {
        let (mut job, id) = (Job::default(), self.planner.next_job());
        job.begin(population, self.precision);
        write(&mut job);
        let form = self.recorder.form_of(&job);
        self.recorder.submit(form, job.family, &job);
        self.play();
        id
    }

    fn play(&mut self) {
        let mut tape = Tape::default();
        self.recorder.change_tape(&mut tape);
        self.planner.play(&mut tape, &[]);
    }

    fn finish(self) -> Result<Machine, PlanError> {
        self.planner.close()?.finish(self.hierarchy)
    }
}

/// Each set of vector instructions, on one thread and on three that share even the least work.
fn runners() -> impl Iterator<Item = Runner> {
    Vectors::available().into_iter().flat_map(|vectors| [1, 3].map(|threads| Runner::new(vectors, threads, 0)))
}

fn run(machine: &mut Machine) {
    machine.run(&mut Runner::new(Vectors::default(), 1, 0), Clock::default(), Occasion::Tick);
}

fn fill(machine: &mut Machine, var: Var, value: impl Fn(usize) -> f64) {
    let first = machine.place(var.id).unwrap();
    (0..machine.hierarchy().count(var.population) as usize).for_each(|lane| machine.set(first + lane, value(lane)));
}

fn values(machine: &Machine, var: Var) -> Vec<f64> {
    let first = machine.place(var.id).unwrap();
    (0..machine.hierarchy().count(var.population) as usize).map(|lane| machine.cells().get(first + lane)).collect()
}
