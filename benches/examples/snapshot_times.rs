//! Times snapshots and reloads: `cargo run --release -p worldscript-benches --example snapshot_times`.

use std::fmt::Write;
use std::sync::Arc;
use std::time::Instant;

use worldscript::{Limits, Program, Result, Script, Snapshot, World, WorldOptions};

/// Four rules a field, each of which reads two fields and modifies one. Every tenth has a timer.
fn rules(count: usize) -> String {
    let (mut source, fields) = (String::new(), count / 4);
    (0..fields).for_each(|field| writeln!(source, "State f{field} = 0.{}", field % 9 + 1).unwrap());
    for rule in 0..count {
        let (own, other, sign) = (rule / 4, rule * 7919 % fields, ['+', '-'][rule % 2]);
        let timer = if rule % 10 == 0 { ", cooldown=3" } else { "" };
        writeln!(source, "When[r{rule}{timer}] f{own} < 0.6 & f{other} > 0.3: f{own} {sign} 0.01").unwrap();
    }
    source
}

const CARS: &str = "meso State road ×1000 [flow]
micro State car ×1000000 of road [speed = [0.2, 0.8], gap = [0.1, 0.9]]
When[r0] gap > 0.5 & flow < 0.9: speed + 0.01
Link speed aggregate→ flow
";

fn compile(source: &str) -> Result<Arc<Program>> {
    Ok(Script::new("times.ws", source).load(&Default::default())?.program)
}

fn timed<T>(what: &str, work: impl FnOnce() -> T) -> T {
    let (start, result) = (Instant::now(), work());
    println!("  {what:<10}{:>9.2} ms", start.elapsed().as_secs_f64() * 1e3);
    result
}

fn measure(title: &str, source: &str) -> Result<()> {
    println!("{title}");
    let options = || WorldOptions { threads: 1, ..WorldOptions::default() };
    let (program, changed) =
        (compile(source)?, compile(&format!("{source}State added\nWhen added > 0.4: added - 0.1\n"))?);
    let mut world = timed("load", || World::new(program.clone(), options()))?;
    let keys = (0..program.rule_count().min(5000)).map(|rule| (format!("r{rule}.threshold"), 0.55));
    world.patch(&keys.collect::<Vec<_>>())?;
    (0..5).for_each(|_| world.step());

    let mut capture = timed("capture", || world.capture());
    timed("recapture", || world.recapture(&mut capture));
    let bytes = timed("encode", || capture.to_bytes());
    println!("  size      {:>9.2} MB", bytes.len() as f64 / 1e6);
    timed("restore", || World::restore(program, options(), &Snapshot::from_bytes(&bytes, &Limits::default())?, false))?;
    let mut reload = timed("prepare", || capture.prepare_reload(changed, options()))?;
    world.step();
    timed("swap", || world.reload(&mut reload, false))?;
    timed("next Tick", || world.step());
    timed("explain", || capture.explain("r0")).map(drop)
}

fn main() -> Result<()> {
    measure("100,000 rules", &rules(100_000))?;
    measure("1,000,000 rules", &rules(1_000_000))?;
    measure("1,000,000 instances", CARS)
}
