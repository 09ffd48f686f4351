//! Rows of ramps, in batches that join them lane by lane and with replicas of their results.

use worldscript_lanes::{Clock, Job, Join, Occasion, Opcode, Runner, Val, Var, Vectors};
use worldscript_stdlib::{Math, Precision};

use crate::{PRECISIONS, Sketch, fill, runners, values};

/// Each ramp gives its variable as it is, from 0 to 1.
fn row(job: &mut Job, ramps: &[(Join, Var)]) -> Val {
    let joins = ramps.iter().enumerate().map(|(position, (join, _))| join.at(position)).sum();
    let mut operands = vec![Val::immediate(joins)];
    for &(_, var) in ramps {
        operands.extend([job.read(var), job.number(0.0), job.number(-1.0), job.number(1.0)]);
    }
    job.op(Opcode::Ramps, &operands)
}

#[test]
fn small_batches_that_differ_only_in_their_joins_run_as_one() {
    const JOINS: [Join; 3] = [Join::Sum, Join::Max, Join::Min];
    for (precision, ramps) in PRECISIONS.into_iter().flat_map(|it| [2, 3, 8].map(|ramps| (it, ramps))) {
        let (mut sketch, mut expected) = (Sketch::new(precision, 1), Vec::new());
        let (inputs, height) = (sketch.vars::<8>(None), |position: usize| (position * 5 % 8 + 1) as f64 / 16.0);
        for pattern in 0..3usize.pow(ramps as u32 - 1) {
            let joins = Vec::from_iter((0..ramps).map(|position| JOINS[3 * pattern / 3usize.pow(position as u32) % 3]));
            let [out] = sketch.vars(None);
            sketch.job(None, |job| {
                let joined = row(job, &Vec::from_iter(joins.iter().copied().zip(inputs)));
                job.write(out, joined);
            });
            let join = |so_far: f64, (position, join): (usize, &Join)| match join {
                Join::Sum => so_far + height(position),
                Join::Max => so_far.max(height(position)),
                Join::Min => so_far.min(height(position)),
            };
            expected.push((out, joins.iter().enumerate().fold(0.0, join)));
        }
        let mut machine = sketch.finish().unwrap();
        assert_eq!(machine.batches(), 1);
        inputs.into_iter().enumerate().for_each(|(position, var)| fill(&mut machine, var, |_| height(position)));
        for mut runner in runners() {
            let mut machine = machine.clone();
            machine.run(&mut runner, Clock::default(), Occasion::Tick);
            expected.iter().for_each(|&(out, joined)| assert_eq!(values(&machine, out), [joined], "{ramps} ramps"));
        }
    }
}

/// The result is given beforehand the very value that it is about to take, so its ramps see no change.
#[test]
fn replicas_follow_a_result_that_was_set_from_outside() {
    for (precision, is_in_bulk) in PRECISIONS.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let mut sketch = Sketch::new(precision, 1);
        let [inputs, results, copies] = [(); 3].map(|()| sketch.vars::<40>(None));
        for (input, result) in inputs.into_iter().zip(results) {
            sketch.job(None, |job| {
                let height = row(job, &[(Join::Sum, input)]);
                job.write(result, height);
            });
        }
        for (result, copy) in results.into_iter().rev().zip(copies) {
            sketch.job(None, |job| {
                let operands = [job.read(result), job.number(1.0)];
                let same = job.op(Opcode::Math(Math::Multiply), &operands);
                job.write(copy, same);
            });
        }
        let machine = sketch.finish().unwrap();
        for mut runner in runners() {
            let mut machine = machine.clone();
            runner.replicate_from = 0;
            for (tick, value) in (1..=16).map(|tick| (tick, f64::from(tick) / 16.0)) {
                fill(&mut machine, inputs[0], |_| value);
                let result = machine.place(results[0].id).unwrap();
                match (tick % 5, is_in_bulk) {
                    (0, true) => machine.cells_mut().set(result, value),
                    (0, false) => machine.set(result, value),
                    _ => {}
                }
                machine.run(&mut runner, Clock::default(), Occasion::Tick);
                assert_eq!(values(&machine, copies[39]), [value], "on run {tick}");
            }
        }
    }
}

/// With over a million gathers, a machine samples its ramps before it makes replicas. Every input creeps on every run, so
/// no lane is skipped.
#[test]
fn a_very_large_batch_gives_the_same_with_replicas() {
    const INPUTS: usize = 30_011;
    let mut sketch = Sketch::new(Precision::Single, 1);
    let inputs = Vec::from_iter((0..INPUTS).map(|_| sketch.vars::<1>(None)[0]));
    let sums = Vec::from_iter((0..135_000).map(|_| sketch.vars::<1>(None)[0]));
    for (lane, &out) in sums.iter().enumerate() {
        sketch.job(None, |job| {
            let mut operands = vec![Val::immediate(0)];
            for ramp in 8 * lane..8 * lane + 8 {
                let (x, foot) = (inputs[ramp * 7919 % INPUTS], (ramp % 997) as f64 / 997.0);
                operands.extend([job.read(x), job.number(foot), job.number(-1000.0), job.number(1.0)]);
            }
            let sum = job.op(Opcode::Ramps, &operands);
            job.write(out, sum);
        });
    }
    let machine = sketch.finish().unwrap();
    let [with, without] = [Runner::REPLICATE_FROM, usize::MAX].map(|replicate_from| {
        let (mut machine, mut runner) = (machine.clone(), Runner::new(Vectors::default(), 1, u64::MAX));
        runner.replicate_from = replicate_from;
        for run in 0..36 {
            for (nth, &input) in inputs.iter().enumerate() {
                fill(&mut machine, input, |_| nth as f64 / INPUTS as f64 + f64::from(run) / 2000.0);
            }
            machine.run(&mut runner, Clock::default(), Occasion::Tick);
        }
        Vec::from_iter(sums.iter().flat_map(|&sum| values(&machine, sum)))
    });
    assert!(with == without);
}
