//! Sweeps: which runs there are, and stopping them.

use std::ops::ControlFlow;

use worldscript::sweep::{Design, Plan, Sweep, Values};
use worldscript::{Column, Frame};

use crate::world;

fn sweep(ticks: u64, plan: Plan) -> Sweep {
    let world = world("State herd ×9 [energy = [0.1, 0.9]]\nWhen[tired] herd.energy < 0.5: raise herd.energy 0.01\n");
    let mut design = Design { plan, watch: vec!["herd.energy".into()], ..Design::new(world.program().clone()) };
    design.job.ticks = Some(ticks);
    Sweep::new(design).unwrap()
}

fn vary(axes: &[(&str, &str)]) -> Vec<(String, Values)> {
    axes.iter().map(|&(key, values)| (key.to_owned(), Values::parse(key, values).unwrap())).collect()
}

fn table(sweep: &Sweep, runs: std::ops::Range<usize>) -> Frame {
    sweep.run(runs, 2, |_| ControlFlow::Continue(())).unwrap().table
}

fn numbers<'a>(table: &'a Frame, name: &str) -> &'a [f64] {
    let Some(Column::Numbers(numbers)) = table.column(name) else { panic!("no {name} in {table:?}") };
    numbers
}

#[test]
fn steps_reach_their_end_without_rounding_noise() {
    let expected = Values::List(vec![-0.3, -0.2, -0.1, 0.0, 0.1, 0.2, 0.3]);
    assert_eq!(Values::parse("key", "-0.3:0.3:0.1").unwrap(), expected);
    assert_eq!(Values::parse("key", "０.５，1").unwrap(), Values::List(vec![0.5, 1.0]));
}

#[test]
fn a_grid_has_every_combination_and_can_share_its_seeds() {
    let vary = vary(&[("tired.constant[1]", "0.2,0.8"), ("tired.threshold", "0.4,0.6")]);
    let sweep = sweep(0, Plan { vary, seeds: 2, seed: 5, same_seeds: true, ..Plan::default() });
    let table = table(&sweep, sweep.runs());
    assert_eq!(numbers(&table, "tired.constant[1]"), [0.2, 0.2, 0.2, 0.2, 0.8, 0.8, 0.8, 0.8]);
    assert_eq!(numbers(&table, "tired.threshold"), [0.4, 0.4, 0.6, 0.6, 0.4, 0.4, 0.6, 0.6]);
    assert_eq!(table.column("seed"), Some(&Column::Integers([5, 6].repeat(4))));
    let means = numbers(&table, "mean(herd.energy)");
    assert!(means[0] != means[1] && means == means[..2].repeat(4), "{means:?}");
}

#[test]
fn part_of_a_sample_is_the_same_as_in_the_whole() {
    let sweep =
        sweep(5, Plan { vary: vary(&[("tired.constant[1]", "0.2:0.8")]), samples: Some(40), ..Plan::default() });
    let (whole, part) = (table(&sweep, sweep.runs()), table(&sweep, 30..99));
    for name in ["tired.constant[1]", "mean(herd.energy)"] {
        assert_eq!(numbers(&whole, name)[30..], *numbers(&part, name));
    }
    let drawn = numbers(&whole, "tired.constant[1]");
    assert!(drawn.iter().all(|value| (0.2..=0.8).contains(value)));
    assert!(drawn.iter().any(|&value| value < 0.3) && drawn.iter().any(|&value| value > 0.7), "{drawn:?}");
}

#[test]
fn stopping_drops_the_runs_under_way() {
    let sweep = sweep(u64::MAX, Plan { seeds: 1000, ..Plan::default() });
    assert_eq!(sweep.run(sweep.runs(), 2, |_| ControlFlow::Break(())).unwrap().table.rows(), 0);
}
