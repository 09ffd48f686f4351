//! Changing the numbers of jobs that are already planned.

use worldscript_lanes::{JobId, Machine, Opcode, Var};
use worldscript_stdlib::Precision;

use crate::{PRECISIONS, Sketch, run, values};

const JOBS: usize = 100;

/// One batch, whose lanes all copy the number 1.
fn copies(precision: Precision) -> (Machine, [(JobId, Var); JOBS]) {
    let mut sketch = Sketch::new(precision, 1);
    let jobs = sketch.vars(None).map(|var| {
        let id = sketch.job(None, |job| {
            let number = job.number(1.0);
            let copy = job.op(Opcode::Copy, &[number]);
            job.write(var, copy);
        });
        (id, var)
    });
    (sketch.finish().unwrap(), jobs)
}

fn results(machine: &mut Machine, jobs: &[(JobId, Var); JOBS]) -> [f64; JOBS] {
    run(machine);
    jobs.map(|(_, var)| values(machine, var)[0])
}

#[test]
fn a_number_that_all_lanes_shared_can_change_in_one_and_leaves_a_twin_alone() {
    for precision in PRECISIONS {
        let (mut machine, jobs) = copies(precision);
        let (mut twin, mut wanted) = (machine.clone(), [1.0; JOBS]);
        for (lane, number) in [(37, 0.1), (99, -3.0), (37, 1.0)] {
            machine.set_numbers(jobs[lane].0, [(0, number)].into_iter());
            machine.commit_numbers();
            wanted[lane] = precision.round(number);
            assert_eq!(results(&mut machine, &jobs), wanted);
        }
        assert_eq!(results(&mut twin, &jobs), [1.0; JOBS]);
    }
}

#[test]
fn a_number_can_change_in_all_lanes_at_once() {
    let (mut machine, jobs) = copies(Precision::Single);
    jobs.iter().for_each(|&(id, _)| machine.set_numbers(id, [(0, 2.0)].into_iter()));
    machine.commit_numbers();
    assert_eq!(results(&mut machine, &jobs), [2.0; JOBS]);
}
