//! The machine as the VM uses it: jobs go in, and cells and flags come out.

mod kernels;
mod numbers;
mod ramps;
mod scheduling;

use worldscript_lanes::{
    Clock, Hierarchy, Job, JobId, Machine, Occasion, PlanError, Planner, Population, Runner, Var, Vectors,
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
    hierarchy: Hierarchy,
}

impl Sketch {
    fn new(precision: Precision, count: u32) -> Self {
        let mut hierarchy = Hierarchy::default();
        hierarchy.declare(0, count, None, Vec::new());
        Self { planner: Planner::new(precision, 0, false), hierarchy }
    }

    fn vars<const N: usize>(&mut self, population: Population) -> [Var; N] {
        [(); N].map(|()| self.planner.var(population, true))
    }

    fn job(&mut self, population: Population, write: impl FnOnce(&mut Job)) -> JobId {
        let (mut job, id) = (Job::default(), self.planner.next_job());
        job.begin(population);
        write(&mut job);
        let form = self.planner.form_of(&job);
        self.planner.submit(form, &job);
        id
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
