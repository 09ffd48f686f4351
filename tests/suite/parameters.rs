//! A parameter is mostly one of the numbers of whatever reads it, so a patch must reach them all.

use std::fmt::Write;

use worldscript_bytecode::FieldId;
use worldscript_vm::{Options, World};

use crate::subject::{compile, one_thread, verify};

/// Each with the value that it is declared with, and the one that it is given.
const PARAMETERS: [(&str, f64, f64); 8] = [
    ("LOW", 0.7, 0.1),
    ("HOT", 35.0, 20.0),
    ("BAND", 9.0, 1.5),
    ("STEP", 0.2, 0.03),
    ("REST", 0.04, 0.0),
    ("LATE", 0.3, 0.02),
    ("GAIN", 3.0, 0.5),
    ("SEED", 1.0, 17.0),
];

/// There are enough rules of each form to share templates and whole strips.
fn program(precision: u32) -> String {
    let mut source = format!(
        "Settings [precision = {precision}]
State car ×40 [wear = [0,1], heat[0,40] = [0,40], load[0,40] (initial = SEED)]
When[wears] car.wear > LOW & LOW + 0.7 > car.wear: raise car.wear STEP
When[cools] car.heat > HOT + BAND: lower car.heat BAND × 2
When[warms] HOT > car.heat: delay→ car.heat + GAIN (delay=2 ticks)
When[loads] car.heat in [HOT - BAND, HOT]: raise car.load GAIN
"
    );
    for nth in 0..100 {
        let (other, start) = (nth * 7 % 100, f64::from(nth) / 100.0);
        _ = write!(
            source,
            "State s{nth} [x = {start}, t[0,40] = {}, twice[-99,99] = s{nth}.t × GAIN, y = 0.5]
When[up{nth}] not s{nth}.x > LOW or s{other}.t <= HOT: raise s{nth}.x STEP
When[down{nth}] s{nth}.x > 0.6: lower s{nth}.x 0.03
When[rest{nth}] s{other}.x > 0.3: raise s{nth}.x REST
When[late{nth}] s{nth}.twice > GAIN × HOT: delay→ s{nth}.y - LATE (delay=3 ticks)
",
            40.0 * start
        );
    }
    source
}

/// Where parameters with so many readers evolve, they stay variables. These blocks never fall due.
fn world(precision: u32, values: [f64; 8], evolves: bool) -> World {
    let mut source = program(precision);
    for ((name, ..), value) in PARAMETERS.iter().zip(values) {
        _ = writeln!(source, "Param {name} = {value}");
        if evolves {
            _ = writeln!(source, "Evolve {name} every 1000 ticks:\n    adjust {name} +0.01");
        }
    }
    World::new(verify(compile(&source)), options()).unwrap()
}

fn options() -> Options {
    Options { replicate_from: 0, ..one_thread() }
}

fn trace(mut world: World) -> Vec<f64> {
    let mut values = Vec::new();
    for _ in 0..25 {
        world.step();
        let fields = (0..world.program().fields.len() as u32).map(FieldId);
        fields.for_each(|field| values.extend(world.column(field).iter()));
    }
    values
}

#[test]
fn patched_parameters_give_the_results_of_declared_ones() {
    for (precision, evolves) in [(32, false), (64, false), (32, true)] {
        let wanted = PARAMETERS.map(|(.., given)| given);
        let expected = trace(world(precision, wanted, evolves));
        for (nth, (name, declared, given)) in PARAMETERS.into_iter().enumerate() {
            let mut values = wanted;
            values[nth] = declared;
            let mut patched = world(precision, values, evolves);
            assert!(trace(patched.duplicate(&options())) != expected, "{name} changes nothing");
            patched.patch(&[(patched.program().slot(name).unwrap(), given)]).unwrap();
            assert!(trace(patched) == expected, "{name} in {precision} bits, evolving: {evolves}");
        }
    }
}

#[test]
fn parameters_that_evolve_differ_only_by_rounding() {
    for values in [PARAMETERS.map(|(_, declared, _)| declared), PARAMETERS.map(|(.., given)| given)] {
        let [numbers, variables] = [false, true].map(|evolves| trace(world(64, values, evolves)));
        assert!(numbers.iter().zip(variables).all(|(number, variable)| (number - variable).abs() < 1e-9));
    }
}

#[test]
fn a_patch_reaches_the_conditions_of_an_evolve_block() {
    let source = "Param alarm = 30\nParam pace = 0.5 [0, 1]\nState t[0,40] = 25\nState x = 0
When always: set x = pace
Evolve pace every 2 ticks:
    when t > alarm: adjust pace +0.01
";
    let pace_with = |alarm| {
        let mut world = World::new(verify(compile(source)), one_thread()).unwrap();
        let [limit, pace] = ["alarm", "pace"].map(|key| world.program().slot(key).unwrap());
        world.patch(&[(limit, alarm)]).unwrap();
        (0..60).for_each(|_| world.step());
        world.patches().value(world.program(), pace)
    };
    assert_eq!(pace_with(28.0), 0.5);
    assert!(pace_with(20.0) > 0.5);
}
