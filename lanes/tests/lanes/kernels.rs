//! Kernels give the same bits at every width and on any number of threads.

use std::f64::consts::{E, PI};

use worldscript_lanes::{Clock, Flag, Fold, Machine, Occasion, Opcode, Val, Var};
use worldscript_stdlib::{LARGEST, Math, Precision};

use crate::{COUNT, MANY, PRECISIONS, Sketch, fill, run, runners, values};

/// The numbers on which arithmetic tends to go wrong.
const AWKWARD: [f64; 11] = [0.0, -0.0, 1.0, -1.0, 0.1, 2.5, -7.0, 1e-30, 3e9, LARGEST, -LARGEST];

/// The `nth` operand of a lane. The first lanes hold every combination of three.
fn awkward(nth: u32, lane: usize) -> f64 {
    AWKWARD[lane / AWKWARD.len().pow(nth) % AWKWARD.len()]
}

/// Runs some Ticks in every way, and returns the machine as all of them must leave it.
#[track_caller]
fn same_everywhere(machine: &Machine, ticks: u64, results: &[Var]) -> Machine {
    let outcomes = runners().map(|mut runner| {
        let mut machine = machine.clone();
        (1..=ticks).for_each(|tick| machine.run(&mut runner, Clock { tick, seed: 0 }, Occasion::Tick));
        let numbers = results.iter().flat_map(|&var| values(&machine, var));
        ((numbers.map(f64::to_bits).collect::<Vec<_>>(), machine.raised(Flag(0)).collect::<Vec<_>>()), machine)
    });
    outcomes.reduce(|first, next| if first.0 == next.0 { first } else { panic!("two runs differ") }).unwrap().1
}

#[test]
fn every_pure_operation_stays_finite_and_flags_only_what_its_row_calls_partial() {
    for (precision, math) in PRECISIONS.into_iter().flat_map(|precision| Math::ALL.map(|math| (precision, math))) {
        let (mut sketch, definition) = (Sketch::new(precision, COUNT), math.definition());
        let (inputs, [result, undefined]) = (sketch.vars::<3>(MANY), sketch.vars(MANY));
        sketch.job(MANY, |job| {
            let operands = inputs.map(|input| job.read(input));
            let operands = &operands[..definition.operands];
            let outputs = [Opcode::Math(math), Opcode::Undefined(math)].map(|opcode| job.op(opcode, operands));
            job.write(result, outputs[0]);
            job.write(undefined, outputs[1]);
        });
        let mut machine = sketch.finish().unwrap();
        (0..).zip(inputs).for_each(|(nth, input)| fill(&mut machine, input, |lane| awkward(nth, lane)));

        let machine = same_everywhere(&machine, 1, &[result, undefined]);
        assert!(values(&machine, result).iter().all(|it| it.abs() <= precision.round(LARGEST)), "{math:?}");
        assert_eq!(values(&machine, undefined).contains(&1.0), definition.is_partial, "{math:?}");
    }
}

#[test]
fn a_power_is_exact_where_it_can_be_and_otherwise_near_the_platforms() {
    let mut pairs = Vec::from_iter((0..AWKWARD.len().pow(2)).map(|lane| [0, 1].map(|nth| awkward(nth, lane))));
    let roots =
        (2..32).flat_map(|root| [2, 4, 8].map(|degree| [f64::from(root).powi(degree), 1.0 / f64::from(degree)]));
    pairs
        .extend(roots.chain((-12..=12).flat_map(|base| (0..=14).map(move |exponent| [base, exponent].map(f64::from)))));
    let exact = AWKWARD.len().pow(2)..pairs.len();
    let scattered = |nth: usize, salt: f64| (nth as f64 * salt).fract() - 0.5;
    pairs.extend((exact.end..COUNT as usize).map(|it| [(8.0 * scattered(it, PI)).exp(), 30.0 * scattered(it, E)]));

    let mut sketch = Sketch::new(Precision::Double, COUNT);
    let (inputs, [result]) = (sketch.vars::<2>(MANY), sketch.vars(MANY));
    sketch.job(MANY, |job| {
        let operands = inputs.map(|input| job.read(input));
        let power = job.op(Opcode::Math(Math::Power), &operands);
        job.write(result, power);
    });
    let mut machine = sketch.finish().unwrap();
    (0..2).for_each(|nth| fill(&mut machine, inputs[nth], |lane| pairs[lane][nth]));
    for (lane, found) in values(&same_everywhere(&machine, 1, &[result]), result).into_iter().enumerate() {
        let [base, exponent] = pairs[lane];
        let wanted =
            Some((base + 0.0).powf(exponent)).filter(|it| !it.is_nan()).unwrap_or(0.0).clamp(-LARGEST, LARGEST);
        let tolerance = if exact.contains(&lane) { 0.0 } else { 2.0 * f64::EPSILON * wanted.abs() };
        assert!((found - wanted).abs() <= tolerance, "{base} ^ {exponent} is {wanted}, not {found}");
    }
}

#[test]
fn a_sum_keeps_the_digits_of_its_precision() {
    let sums = PRECISIONS.map(|precision| {
        let mut sketch = Sketch::new(precision, 1);
        let [meter] = sketch.vars(None);
        sketch.job(None, |job| {
            let operands = [job.number(18_000_000.0), job.number(0.25)];
            let sum = job.op(Opcode::Math(Math::Add), &operands);
            job.write(meter, sum);
        });
        let mut machine = sketch.finish().unwrap();
        run(&mut machine);
        values(&machine, meter)[0]
    });
    assert_eq!(sums, [18_000_000.0, 18_000_000.25]);
}

#[test]
fn a_gate_raises_the_flags_of_the_lanes_that_reach_its_threshold_and_none_of_the_padding() {
    for (precision, count) in PRECISIONS.into_iter().flat_map(|it| [1, 8, 17, 64, COUNT].map(|count| (it, count))) {
        let mut sketch = Sketch::new(precision, count);
        let [x, strength] = sketch.vars(MANY);
        sketch.job(MANY, |job| {
            let (flag, x) = (job.flag(Flag(0), 9), job.read(x));
            // The ramp falls from 1 at 0 to 0 at 4, so the zeros of the padding reach the threshold.
            let [threshold, foot, slope, top] = [0.5, 4.0, 0.25, 1.0].map(|number| job.number(number));
            let gated = job.op(Opcode::Gate, &[flag, threshold, Val::immediate(0), x, foot, slope, top]);
            job.write(strength, gated);
        });
        let mut machine = sketch.finish().unwrap();
        fill(&mut machine, x, |lane| (lane % 5) as f64);

        let machine = same_everywhere(&machine, 1, &[strength]);
        let wanted = (0..count as usize).map(|lane| [1.0, 0.75, 0.5, 0.0, 0.0][lane % 5]);
        assert!(values(&machine, strength).into_iter().eq(wanted));
        assert!(machine.raised(Flag(0)).eq((0..count).filter(|lane| lane % 5 < 3).map(|lane| (9, lane))));
    }
}

#[test]
fn a_window_forgets_what_is_older_than_its_length() {
    for precision in PRECISIONS {
        let mut sketch = Sketch::new(precision, COUNT);
        let [x, ring, mean] = sketch.vars(MANY);
        sketch.job(MANY, |job| {
            let ([ring, length], operands) = (job.ring(ring, Opcode::Mean, 3), [job.read(x), job.number(1.0)]);
            let next = job.op(Opcode::Math(Math::Add), &operands);
            let smooth = job.op(Opcode::Mean, &[ring, length, next, operands[1]]);
            job.write(x, next);
            job.write(mean, smooth);
        });
        let mut machine = sketch.finish().unwrap();
        fill(&mut machine, x, |lane| lane as f64);
        let means = values(&same_everywhere(&machine, 7, &[mean]), mean);
        assert!(means.into_iter().eq((0..COUNT).map(|lane| f64::from(lane + 6))));
    }
}

#[test]
fn members_fold_into_their_parents_in_any_order_and_after_a_move() {
    let in_order: fn(u32) -> u32 = |member| member * 3 / COUNT;
    for (precision, parent_of) in PRECISIONS.into_iter().flat_map(|it| [(it, in_order), (it, |member| member % 3)]) {
        // The fourth parent starts with no members.
        let mut sketch = Sketch::new(precision, 4);
        sketch.hierarchy.declare(1, COUNT, MANY, (0..COUNT).map(parent_of).collect());
        let ([x], results) = (sketch.vars(Some(1)), sketch.vars::<4>(MANY));
        for (fold, result) in [Fold::Count, Fold::Sum, Fold::Max, Fold::Min].into_iter().zip(results) {
            sketch.recorder.reduce(fold, x, result, Occasion::Tick);
            sketch.play();
        }
        let mut machine = sketch.finish().unwrap();
        fill(&mut machine, x, |lane| lane as f64);
        for parent in [parent_of(7), 3] {
            machine.reparent(1, 7, parent);
            machine = same_everywhere(&machine, 1, &results);
            for parent in 0..4 {
                let own = (0..COUNT).filter(|&it| machine.hierarchy().parents(1)[it as usize] == parent).map(f64::from);
                let found = results.map(|result| values(&machine, result)[parent as usize]);
                assert_eq!(found, folds(&own.collect::<Vec<_>>(), precision));
            }
        }
    }
}

fn folds(members: &[f64], precision: Precision) -> [f64; 4] {
    let (all, largest) = (|| members.iter().copied(), precision.round(LARGEST));
    [members.len() as f64, all().sum(), all().fold(-largest, f64::max), all().fold(largest, f64::min)]
}
