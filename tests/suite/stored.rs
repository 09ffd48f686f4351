//! The stored files stand for those that users have. If a test here fails, read the old format; do not write them again.

use std::path::Path;
use std::sync::Arc;

use worldscript::{ExperienceLibrary, Limits, Program, Snapshot, World};

use crate::vineyard::{advance, resume, vineyard, world_of};

const SAVED_AT: u64 = 110;

fn read(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("stored").join(name)).unwrap()
}

fn text(name: &str) -> String {
    String::from_utf8(read(name)).unwrap()
}

fn stored_image(name: &str) -> Arc<Program> {
    Arc::new(Program::from_bytes(&read(&format!("version-1/{name}.wsb")), &Limits::default()).unwrap())
}

/// The image of version 1, and its source compiled today after the changelog's steps, which keep its meaning.
fn programs(name: &str, steps: &[[&str; 2]]) -> [Arc<Program>; 2] {
    let source = steps.iter().fold(text(&format!("{name}.ws")), |source, [old, new]| source.replace(old, new));
    [stored_image(name), world_of(&source).program().clone()]
}

fn shown(mut world: World) -> String {
    advance(&mut world, 40);
    let names = ["旱情", "配额", "蒸发", "渴", "藤[4].挂果", "地块[1].阀门", "旱情.趋势.速率", "系统.稳定性指数"];
    let patched = world.parameters().filter(|it| it.value != it.original).map(|it| (it.key, it.value));
    let values = names.into_iter().map(|name| (name.to_owned(), world.read(name).unwrap())).chain(patched);
    values.map(|(name, value)| format!("{name} {value:.4}\n")).collect()
}

#[test]
fn an_evolving_world_of_version_1_goes_on_as_it_did() {
    for program in programs("vineyard", &[["When[补水]", "When[补水, 参考范围=0.02]"]]) {
        // In version 1 a search kept the twin for a whole period, which cost the other block one of its turns.
        let expected = text("version-1/after-40-ticks.txt").replace("告警.阈值 0.6200", "告警.阈值 0.5800");
        assert_eq!(shown(resume(&program, &read("version-1/vineyard.wss"))), expected);
    }
}

#[test]
fn counters_and_unnamed_rules_of_version_1_go_on_as_they_did() {
    let table = text("version-1/lighthouse.csv");
    let names: Vec<_> = table.lines().next().unwrap().split(',').collect();
    for program in programs("lighthouse", &[]) {
        let mut world = resume(&program, &read("version-1/lighthouse.wss"));
        for row in table.lines().skip(1) {
            world.step();
            for (name, cell) in names.iter().zip(row.split(',')) {
                let (found, wanted) = (world.read(name).unwrap(), cell.parse::<f64>().unwrap());
                let tolerance = if name.ends_with("tick") { 0.0 } else { 2e-6 * wanted.max(1.0) };
                assert!((found - wanted).abs() <= tolerance, "{name} is {found} in the row {row}");
            }
        }
    }
}

#[test]
fn a_reload_from_source_tells_what_changes() {
    let mut world = resume(&stored_image("vineyard"), &read("version-1/vineyard.wss"));
    let source = world_of(&text("vineyard.ws")).program().clone();
    let mut reload = world.capture().prepare_reload(source, Default::default()).unwrap();
    let changes = world.reload(&mut reload, false).unwrap().list().english;
    assert_eq!(changes, "  - `补水` now compares more sharply");
}

#[test]
fn an_experience_file_of_version_1_is_imported_whole() {
    let (mut world, library) = (vineyard(), ExperienceLibrary::from_json(&text("version-1/experience.json")).unwrap());
    world.import_experience(&library).unwrap();
    assert_eq!(world.experience().entries, library.entries);
    assert_eq!(library.entries[0].values[1], ("灌溉.权重[1]".to_owned(), 0.8));
}

#[test]
#[ignore = "writes the files of a new format version; see docs/snapshots.md"]
fn store_this_version() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("version-{}", Snapshot::ENVELOPE.version));
    let (mut world, write) = (vineyard(), |name, bytes: &[u8]| std::fs::write(folder.join(name), bytes).unwrap());
    world.patch(&[("灌溉.权重[1]", 0.8), ("降雨.常数[1]", 0.6), ("渴.系数[1]", 0.6), ("旱线", 0.45)]).unwrap();
    advance(&mut world, SAVED_AT);
    std::fs::create_dir_all(&folder).unwrap();
    write("vineyard.wsb", &world.program().to_bytes());
    write("vineyard.wss", &world.snapshot());
    write("after-40-ticks.txt", shown(world).as_bytes());
}
