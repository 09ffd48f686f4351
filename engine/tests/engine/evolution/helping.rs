//! The examples do better with their Evolve blocks than without.

use worldscript::World;

use crate::world;

const THERMOSTAT: &str = include_str!("../../../../examples/thermostat.ws");
const FOREST_FIRE: &str = include_str!("../../../../examples/forest-fire.ws");

/// In both examples the block is the last declaration.
fn without_evolve(source: &str) -> &str {
    source.split_once("\nEvolve ").unwrap().0
}

/// The mean intensity of the deviation, and the mean distance from the target, over a day.
fn discomfort(source: &str, step: f64) -> [f64; 2] {
    let mut world = world(&format!(
        "{source}\nState felt = max(deviations.query(\"cold\", low), deviations.query(\"hot\", low)) (Δmax=1)\n"
    ));
    world.patch(&[("warm_up.amount[1]", step)]).unwrap();
    let mut sums = [0.0; 2];
    for _ in 0..1440 {
        world.step();
        sums[0] += world.read("felt").unwrap();
        sums[1] += (world.read("room.temperature").unwrap() - 21.0).abs();
    }
    sums.map(|sum| sum / 1440.0)
}

#[test]
fn the_thermostats_search_cuts_its_mean_deviation_by_a_third() {
    for step in [0.001, 0.2] {
        let (fixed, evolving) = (discomfort(without_evolve(THERMOSTAT), step), discomfort(THERMOSTAT, step));
        println!("from a step of {step}: {fixed:.3?} without Evolve, {evolving:.3?} with");
        assert!(evolving.iter().zip(fixed).all(|(evolving, fixed)| *evolving <= fixed * 2.0 / 3.0));
    }
}

/// Made-up weather, and fires that follow it by a law which the program does not know.
struct Climate {
    chance: u64,
    heat: f64,
    drought: f64,
}

impl Climate {
    fn draw(&mut self) -> f64 {
        self.chance = self.chance.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.chance >> 40) as f64 / f64::from(1 << 24)
    }

    /// Feeds one day, and tells whether it has a fire.
    fn day(&mut self, world: &mut World) -> bool {
        self.heat = (0.5 + 0.85 * (self.heat - 0.5) + 0.4 * (self.draw() - 0.5)).clamp(0.0, 1.0);
        let rain = if self.draw() < 0.3 * (1.0 - self.heat) { 25.0 * self.draw() } else { 0.0 };
        self.drought = if rain > 5.0 { 0.3 * self.drought } else { 0.9 * self.drought + 0.1 };
        let wind = self.draw();
        let burns = 0.5 * self.heat + 0.3 * self.drought + 0.15 * wind + 0.1 * self.draw() > 0.62;
        let (temperature, humidity) = (5.0 + 35.0 * self.heat, 85.0 - 60.0 * self.heat);
        let day = [
            ("heat", temperature),
            ("humidity", humidity),
            ("wind", 14.0 * wind),
            ("rain", rain),
            ("fire", burns.into()),
        ];
        world.feed(&day).unwrap();
        burns
    }
}

/// The false-alarm rate plus the miss rate over three years, the time of learning included.
fn mistakes(source: &str, line: f64, seed: u64) -> f64 {
    let (mut world, mut climate) = (world(source), Climate { chance: seed, heat: 0.5, drought: 0.5 });
    world.patch(&[("line", line)]).unwrap();
    let (mut days, mut wrong) = ([0.0; 2], [0.0; 2]);
    for _ in 0..1095 {
        let burns = climate.day(&mut world);
        world.step();
        days[usize::from(burns)] += 1.0;
        wrong[usize::from(burns)] += f64::from(burns != (world.read("fire_warning").unwrap() > 0.0));
    }
    wrong[0] / days[0] + wrong[1] / days[1]
}

#[test]
fn the_fire_warning_halves_its_mistakes() {
    let starts = [0.4, 0.85].into_iter().flat_map(|line| (1..=10).map(move |seed| (line, seed)));
    let results = starts.map(|(line, seed)| {
        let (fixed, evolving) = (mistakes(without_evolve(FOREST_FIRE), line, seed), mistakes(FOREST_FIRE, line, seed));
        println!("from a line of {line}, seed {seed}: {fixed:.3} without Evolve, {evolving:.3} with");
        evolving / fixed
    });
    assert!(results.fold(0.0, f64::max) <= 0.5);
}
