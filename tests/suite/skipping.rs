//! What the machine skips changes no bit. Random programs are seldom calm enough to show that, so these are made to be.

use std::fmt::Write;
use std::time::Duration;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use worldscript_bytecode::{FieldId, Readable};
use worldscript_stdlib::Gauge;
use worldscript_vm::{Profiler, World};

use crate::subject::{compile, one_thread, verify};

const ZONES: usize = 3000;

/// Rules that rest until a reading goes to an extreme, and then use most kinds of instruction.
pub fn alarms(rng: &mut ChaCha8Rng) -> String {
    let mut source = String::from("参数 margin = 0.1\n");
    for zone in 0..ZONES {
        let ([near, far], high) = ([(); 2].map(|()| rng.random_range(0..ZONES)), rng.random_range(75..90));
        let (own, side) = (format!("z{zone}"), ["<", ">"][rng.random_range(0..2)]);
        _ = writeln!(source, "State {own} [x, y, gap = 绝对值(z{near}.x - {own}.y)]");
        _ = writeln!(source, "When[a{zone}] {own}.x > 0.{high} & z{near}.y {side} 0.45:\n  降低 {own}.x 0.0{high}");
        _ = writeln!(
            source,
            "When[b{zone}] {own}.x < margin 或 {own}.gap > 0.{high}:\n  提升 {own}.x 0.2\n  z{far}.y × 0.9"
        );
        _ = writeln!(source, "When[持续=2, 冷却=3] {own}.y > 0.{high}:\n  涌现 e{zone}\n  设置为 {own}.y = 0.5");
        _ = writeln!(source, "When e{near} & {own}.x > 0.3:\n  偏差[d{zone}] 等级=中\n  提升 {own}.x 0.05");
    }
    source
}

pub fn outcome(world: &World) -> impl PartialEq + use<> {
    let fields = (0..world.program().fields.len() as u32).map(|field| world.column(FieldId(field)).get(0).to_bits());
    let mut notices = Vec::new();
    world.notices(|notice| notices.push(format!("{notice:?}")));
    (
        fields.collect::<Vec<_>>(),
        Gauge::ALL.map(|gauge| world.read(Readable::Gauge(gauge)).map(f64::to_bits)),
        world.fired(),
        notices,
    )
}

/// A profiler runs every lane.
#[test]
fn a_quiet_world_is_the_same_as_one_that_runs_everything() {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    let program = verify(compile(&alarms(rng)));
    let mut worlds = [(); 2].map(|()| World::new(program.clone(), one_thread()).unwrap());
    let (mut profiler, mut fired, mut skipped) = (Profiler::new(&worlds[1], || Duration::ZERO), 0, 0.0);
    for tick in 1..=200 {
        for _ in 0..rng.random_range(0..5) {
            let name = format!("z{}.{}", rng.random_range(0..ZONES), ["x", "y"][rng.random_range(0..2)]);
            let (field, value) = (program.find_field(&name).unwrap(), rng.random());
            worlds.iter_mut().for_each(|world| world.feed(field, 0, value).unwrap());
        }
        let slot = ["constant[1]", "weight[1]", "threshold", "amount[1]"][tick % 4];
        let (key, number) = match tick % 50 {
            0 => ("margin".into(), rng.random_range(0.2..0.45)),
            25 => ("reference".into(), rng.random_range(0.0..0.1)),
            _ => (format!("a{}.{slot}", rng.random_range(0..ZONES)), rng.random_range(0.2..0.45)),
        };
        let patch = [(program.slot(&key).unwrap(), number)];
        worlds.iter_mut().for_each(|world| world.patch(&patch).unwrap());

        worlds[0].step();
        profiler.step(&mut worlds[1]);
        assert!(outcome(&worlds[0]) == outcome(&worlds[1]), "Tick {tick} differs");
        fired += worlds[0].fired();
        skipped += worlds[0].skipped() / 200.0;
        assert_eq!(worlds[1].skipped(), 0.0);
    }
    assert!(fired > 300, "only {fired} rules fired");
    assert!(skipped > 0.5, "only {skipped} of the lanes were skipped");

    let field = program.find_field("z0.y").unwrap();
    let allocations = allocation_counter::measure(|| {
        for tick in 0..50 {
            worlds[0].feed(field, 0, f64::from(tick % 2)).unwrap();
            worlds[0].step();
        }
    });
    assert_eq!(allocations.count_total, 0);
}

/// Limits lie so close together, and readings so often on them, that a search which is out by one bit would show.
#[test]
fn a_decision_table_runs_the_rules_whose_limits_were_crossed() {
    const RULES: usize = 20_000;
    for (precision, range) in [(32, "[0,100]"), (64, "[-inf,inf]")] {
        let rng = &mut ChaCha8Rng::seed_from_u64(precision);
        let mut source = format!("Settings [precision = {precision}]\nState out[-100,100] = 0\n");
        (0..8).for_each(|field| _ = writeln!(source, "State f{field}{range} = 50"));
        for rule in 0..RULES {
            let [one, other] = [(); 2].map(|()| {
                let (field, limit) = (rng.random_range(0..8), f64::from(rng.random_range(1..990)) / 10.0);
                let forms = ["> {}", "< {}", ">= {}", "<= {}", "in [{}, 99.5]"];
                format!("f{field} {}", forms[rng.random_range(0..5)].replace("{}", &limit.to_string()))
            });
            _ = writeln!(source, "When[r{rule}] {one} & {other}: out + {}", rng.random_range(-9..10));
        }
        let program = verify(compile(&source));
        let mut worlds = [(); 2].map(|()| World::new(program.clone(), one_thread()).unwrap());
        let (mut profiler, mut skipped, mut tenths) = (Profiler::new(&worlds[1], || Duration::ZERO), 0.0, [500; 8]);
        for tick in 1..=300 {
            let (field, rule) = (rng.random_range(0..8), rng.random_range(0..RULES));
            tenths[field] += rng.random_range(-3..=3);
            let patch = match tick % 3 {
                0 if tick > 150 => (format!("r{rule}.reference[2]"), 0.25),
                _ => (format!("r{rule}.constant[1]"), f64::from(rng.random_range(480..520)) / 10.0),
            };
            let field = (program.find_field(&format!("f{field}")).unwrap(), f64::from(tenths[field]) / 10.0);
            for world in &mut worlds {
                world.feed(field.0, 0, field.1).unwrap();
                world.patch(&[(program.slot(&patch.0).unwrap(), patch.1)]).unwrap();
            }
            worlds[0].step();
            profiler.step(&mut worlds[1]);
            assert!(outcome(&worlds[0]) == outcome(&worlds[1]), "Tick {tick} differs, on {range} in {precision} bits");
            skipped += worlds[0].skipped() / 300.0;
        }
        assert!(skipped > 0.7, "only {skipped} of the lanes were skipped, on {range} in {precision} bits");
    }
}

/// Rules sleep while a part that they need does not hold. Patches change which parts those are, and storms of readings
/// make the machine lose track of who sleeps.
#[test]
fn a_rule_wakes_whichever_of_its_parts_comes_to_hold_last() {
    const FIELDS: u32 = 1200;
    const RULES: usize = 9000;
    let rng = &mut ChaCha8Rng::seed_from_u64(3);
    let mut source = String::from_iter((0..FIELDS).map(|field| format!("State f{field}[0,1] = 0.5\n")));
    for rule in 0..RULES {
        let [a, b, c] = [(); 3].map(|()| {
            let sign = ["<", ">"][rng.random_range(0..2)];
            format!("f{} {sign} 0.{}", rng.random_range(0..FIELDS), rng.random_range(20..80))
        });
        let condition = match rule % 5 {
            0 => format!("{a} & {b}"),
            1 => format!("{a} & {b} & {c}"),
            2 => format!("{a} and {b} and {c}"),
            3 => format!("({a} or {b}) and {c}"),
            _ if rule % 2 == 0 => format!("{a} & input.s{} > 0.5", rule % 4),
            _ => format!("{a} & {b} & input.s{} > 0.5", rule % 4),
        };
        _ = writeln!(source, "State out{rule} = 0.5\nWhen[r{rule}] {condition}: out{rule} + 0.6");
    }
    let program = verify(compile(&source));
    let mut worlds = [(); 2].map(|()| World::new(program.clone(), one_thread()).unwrap());
    let (mut profiler, mut skipped) = (Profiler::new(&worlds[1], || Duration::ZERO), 0.0);
    let fired = |world: &World| {
        let mut rules = Vec::new();
        world.fired_rules(|rule| rules.push(rule));
        rules
    };
    for tick in 1..=400 {
        let mut names = Vec::from_iter(
            (0..if tick % 90 == 0 { 2000 } else { 3 }).map(|_| format!("f{}", rng.random_range(0..FIELDS))),
        );
        names.extend((tick % 70 == 5).then(|| format!("input.s{}", tick / 70 % 4)));
        let readings = Vec::from_iter(names.iter().map(|name| (program.find_field(name).unwrap(), rng.random())));
        let mut patch = |slot| {
            let key = format!("r{}.{slot}", rng.random_range(0..RULES / 5) * 5);
            (program.slot(&key).unwrap(), rng.random_range(0.1..0.9))
        };
        let patches = ["threshold", "weight[1]", "constant[1]"].map(|slot| [patch(slot), patch(slot)]);
        for world in &mut worlds {
            readings.iter().for_each(|&(field, value)| world.feed(field, 0, value).unwrap());
            patches.iter().flatten().for_each(|&entry| world.patch(&[entry]).unwrap());
        }
        worlds[0].step();
        profiler.step(&mut worlds[1]);
        assert!(fired(&worlds[0]) == fired(&worlds[1]), "other rules fire on Tick {tick}");
        skipped += worlds[0].skipped() / 400.0;
        if tick % 41 == 0 {
            worlds[0] = worlds[0].duplicate(&one_thread());
        }
    }
    assert!(outcome(&worlds[0]) == outcome(&worlds[1]));
    assert!(skipped > 0.6, "only {skipped} of the lanes were skipped");
}

/// Rules that fire for no instance of a whole tile are left out of its merges. A small population has no whole tile.
#[test]
fn instances_do_not_depend_on_how_many_others_are_at_rest() {
    let rules = "
When x > 0.9: 降低 x 0.07
When x < 0.1: 提升 x 0.04
When x > 0.95 & y < 0.9: 提升 y 0.02
When y > 0.97: y × x
When y > 0.9:
  降低 y 0.01
  提升 x 0.03
";
    let mut worlds = [200, 4000].map(|count| {
        World::new(verify(compile(&format!("State p ×{count} [x=[0,1], y=[0,1]]{rules}"))), one_thread()).unwrap()
    });
    for tick in 1..=80 {
        for world in &mut worlds {
            if tick % 25 == 0 {
                world.feed(FieldId(tick / 25 % 2), tick, 1.0).unwrap();
            }
            world.step();
        }
        for field in [0, 1].map(FieldId) {
            assert!(worlds[0].column(field).iter().eq(worlds[1].column(field).iter().take(200)), "Tick {tick}");
        }
    }
}

/// Only some tiles have a named instance, and only on some Ticks does its rule fire.
#[test]
fn a_named_instance_moves_as_a_field_of_the_world_would() {
    let named = [0, 1151, 1152, 2400, 2401, 9000, 11_999];
    let rules = |name: &str| format!("When {name} < 0.45 & wind > 0.5: raise {name} 0.2\n");
    let own = |name: &str| format!("When {name} > 0.3 & wind > 0.1: lower {name} 0.03\n");
    let fleet = String::from_iter(named.map(|car| rules(&format!("car[{car}].v"))));
    let sources = [
        format!("State car ×12000 [v = 0.6]\n{}{fleet}", own("car.v")),
        format!("State named = 0.6\nState other = 0.6\n{}{}{}", own("named"), own("other"), rules("named")),
    ];
    let mut worlds = sources.map(|source| {
        World::new(
            verify(compile(&format!("State wind = 0.4\n{source}When wind < 0.9: raise wind 0.01"))),
            one_thread(),
        )
        .unwrap()
    });
    for tick in 1..=60 {
        worlds.iter_mut().for_each(World::step);
        let column = |world: usize, name| worlds[world].column(worlds[world].program().find_field(name).unwrap());
        for (car, value) in column(0, "car.v").iter().enumerate() {
            let twin = column(1, if named.contains(&car) { "named" } else { "other" }).get(0);
            assert!((value - twin).abs() < 1e-12, "car {car} has {value} and not {twin} on Tick {tick}");
        }
    }
}
