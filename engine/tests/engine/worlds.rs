//! Loading programs and driving worlds by name.

use std::fs;

use worldscript::{CompileOptions, ErrorKind, ProgramFile, Script, load};

use crate::{ROOM, assert_mentions, world};

#[test]
fn one_bad_name_refuses_all_readings_or_all_of_a_patch() {
    let mut world = world(ROOM);
    assert_eq!(world.feed(&[("温度", 5.0), ("温渡", 1.0)]).unwrap_err().kind, ErrorKind::Name);
    assert_eq!(world.patch(&[("涌现阈值", 0.1), ("Δmax", 7.0)]).unwrap_err().kind, ErrorKind::Patch);
    world.step();
    assert_eq!(world.read("温度").unwrap(), 0.0);
    assert!(world.parameters().all(|parameter| parameter.value == parameter.original));
    assert!(world.events().is_empty());
}

#[test]
fn only_what_takes_readings_can_be_fed() {
    let mut world = world("State 车 ×2 [速, 余 = 1 - 速]\n参数 线 = 0.5\nWhen 速 > 线: 涌现 超速\n");
    let mut refusal = |name| world.feed(&[(name, 0.5)]).unwrap_err();
    assert_mentions(refusal("车[0].余"), &["is derived"]);
    assert_mentions(refusal("车.速"), &["name one, as in"]);
    assert_mentions(refusal("车[2].速"), &["there are 2"]);
    assert_mentions(refusal("线"), &["not a field"]);
    assert_mentions(world.read("车[2].速").unwrap_err(), &["there are 2"]);
}

#[test]
fn a_source_loads_however_windows_saved_it() {
    let image = |bytes: Vec<u8>| {
        ProgramFile::from_bytes("a.ws", bytes).load(&CompileOptions::default()).unwrap().program.to_bytes()
    };
    let utf16 = format!("\u{FEFF}{ROOM}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let (clean, gbk) = (image(ROOM.into()), encoding_rs::GBK.encode(ROOM).0.into());
    assert_eq!([image(utf16), image(gbk), image(clean.clone())], [&clean; 3].map(Vec::clone));
}

#[test]
fn experience_is_imported_only_from_under_the_source() {
    let root = tempfile::tempdir().unwrap();
    let (folder, secret) = (root.path().join("project"), root.path().join("secret.json"));
    let library = r#"{"version": 1, "entries": [
        {"name": "冬季", "scenario": "", "rules": [], "values": [], "score": 0.9, "uses": 0, "verified": 0}]}"#;
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("own.json"), library).unwrap();
    fs::write(&secret, library).unwrap();
    let source = |name: &str| format!("{ROOM}导入经验库 \"{name}\"\n");
    let import = |name: &str| {
        fs::write(folder.join("a.ws"), source(name)).unwrap();
        load(&folder.join("a.ws"), &CompileOptions::default()).map(|loaded| loaded.program.experiences.len())
    };
    assert_eq!(import("own.json").unwrap(), 1);
    assert_mentions(import("../secret.json").unwrap_err(), &["own folder"]);
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&secret, folder.join("link.json")).unwrap();
        assert_mentions(import("link.json").unwrap_err(), &["own folder"]);
        assert_mentions(import(secret.to_str().unwrap()).unwrap_err(), &["own folder"]);
    }
    assert!(Script::new("no folder", source("own.json")).load(&CompileOptions::default()).is_err());
}

#[test]
fn hundreds_of_rules_on_single_instances_reach_only_those() {
    let named = |nth: usize| nth * 23;
    let rule = |nth: usize| format!("When always: car[{}].v + {}\n", named(nth % 300), nth + 2);
    let source = "State car ×9000 [v[0,9999] = 0 (merge=sum)]\nWhen always: car.v + 1\n".to_owned();
    let mut world = crate::world(&(source + &String::from_iter((0..310).map(rule))));
    (0..2).for_each(|_| world.step());
    let mut expected = vec![1.0; 9000];
    (0..310).for_each(|nth| expected[named(nth % 300)] += nth as f64 + 2.0);
    assert_eq!(crate::column(&world, "car.v"), expected);
}
