//! Jobs act as if they ran one by one, or are refused.

use worldscript_lanes::{Clock, Job, Occasion, Opcode, PlanError, Val, Var};
use worldscript_stdlib::{Math, Precision};

use crate::{COUNT, MANY, PRECISIONS, Sketch, fill, run, runners, values};

fn add(job: &mut Job, to: Var, value: Val, number: f64) {
    let number = job.number(number);
    let sum = job.op(Opcode::Math(Math::Add), &[value, number]);
    job.write(to, sum);
}

fn refusal(write: impl FnOnce(&mut Job, [Var; 2])) -> &'static str {
    let mut sketch = Sketch::new(Precision::Single, COUNT);
    let vars = sketch.vars(MANY);
    sketch.job(MANY, |job| write(job, vars));
    let Err(PlanError::Unsound(cause)) = sketch.finish() else { panic!("it was not refused") };
    cause
}

#[test]
fn like_jobs_share_a_batch_unless_one_reads_what_another_writes() {
    for (is_chain, batches, last) in [(false, 1, 1.0), (true, 40, 40.0)] {
        let mut sketch = Sketch::new(Precision::Single, 1);
        let vars = sketch.vars::<41>(None);
        for next in 1..vars.len() {
            sketch.job(None, |job| {
                let before = job.read(vars[if is_chain { next - 1 } else { 0 }]);
                add(job, vars[next], before, 1.0);
            });
        }
        let mut machine = sketch.finish().unwrap();
        run(&mut machine);
        assert_eq!((machine.batches(), values(&machine, vars[40])[0]), (batches, last));
    }
}

#[test]
fn every_lane_sees_another_lane_as_it_was_before_a_later_job_wrote_it() {
    for (precision, mut runner) in PRECISIONS.into_iter().flat_map(|it| runners().map(move |runner| (it, runner))) {
        let mut sketch = Sketch::new(precision, COUNT);
        let [x, seen] = sketch.vars(MANY);
        sketch.job(MANY, |job| {
            let first = job.pick(x, 0);
            add(job, seen, first, 0.0);
        });
        sketch.job(MANY, |job| {
            let own = job.read(x);
            add(job, x, own, 1.0);
        });
        let mut machine = sketch.finish().unwrap();
        fill(&mut machine, x, |_| 5.0);
        machine.run(&mut runner, Clock::default(), Occasion::Tick);
        assert_eq!([seen, x].map(|var| values(&machine, var)), [5.0, 6.0].map(|it| vec![it; COUNT as usize]));
    }
}

#[test]
fn a_population_waits_for_the_world_and_runs_in_one_pass_unless_the_world_reads_it_first() {
    for (picks, batches, last) in [(false, 2, 2.0), (true, 3, 3.0)] {
        let mut sketch = Sketch::new(Precision::Single, COUNT);
        let ([x, y], [shared, nothing]) = (sketch.vars(MANY), sketch.vars(None));
        sketch.job(MANY, |job| {
            let own = job.read(x);
            add(job, x, own, 1.0);
        });
        sketch.job(None, |job| {
            let source = if picks { job.pick(x, 7) } else { job.read(nothing) };
            add(job, shared, source, 1.0);
        });
        sketch.job(MANY, |job| {
            let terms = [job.read(x), job.read(shared)];
            let sum = job.op(Opcode::Math(Math::Add), &terms);
            job.write(y, sum);
        });
        let mut machine = sketch.finish().unwrap();
        run(&mut machine);
        assert_eq!((machine.batches(), values(&machine, y)), (batches, vec![last; COUNT as usize]));
    }
}

#[test]
fn a_job_that_reads_across_lanes_what_it_writes_is_refused() {
    let cause = refusal(|job, [x, _]| {
        let first = job.pick(x, 0);
        add(job, x, first, 1.0);
    });
    assert_eq!(cause, "a job reads across lanes what it writes");
}

#[test]
fn a_job_that_picks_beyond_its_population_is_refused() {
    let cause = refusal(|job, [x, y]| {
        let beyond = job.pick(x, COUNT);
        add(job, y, beyond, 1.0);
    });
    assert_eq!(cause, "a job picks a lane that its population lacks");
}

#[test]
fn an_instruction_with_the_wrong_operands_is_refused() {
    for immediates in [0, 1, 2] {
        let cause = refusal(|job, [x, y]| {
            let operands = [job.read(x), Val::immediate(1), Val::immediate(2)];
            let sum = job.op(Opcode::Math(Math::Add), &operands[..=immediates]);
            job.write(y, sum);
        });
        assert_eq!(cause, "an instruction lacks the operands of its signature");
    }
}
