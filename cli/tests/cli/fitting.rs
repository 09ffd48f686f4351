//! `ws fit`, and the measures that `ws sweep` shares with it.

use crate::{Project, json};

const ROOM: &str = "Param gain = 1 [0, 20]
Param leak = 0.2 [0, 0.5]
State room [co2:ppm[0,9000] = 700, people[0,9]]
Flow → co2: gain * people - leak * (co2 - 400)
When[stuffy] co2 > 500: emerge open_window
";

/// The table is that of a gain of 8 and a leak of 0.05, whose window opens above 620.
fn room() -> Project {
    let (project, mut co2, mut table) = (Project::new(), 700.0, "people,co2,opened\n".to_owned());
    for people in (0..300).map(|tick| f64::from(tick / 25 % 4)) {
        table += &format!("{people},{co2},{}\n", u8::from(co2 > 620.0));
        co2 += 8.0 * people - 0.05 * (co2 - 400.0);
    }
    project.write("room.ws", ROOM);
    project.write("room.csv", table);
    project
}

const FIT: &str = "fit room.ws -i room.csv --vary gain --vary leak --match co2=co2";

fn is_near(value: &serde_json::Value, wanted: f64) -> bool {
    (value.as_f64().unwrap() / wanted - 1.0).abs() < 1e-3
}

#[test]
fn it_finds_the_numbers_behind_a_column_that_has_its_fields_name() {
    let project = room();
    let text = project.out(&format!("{FIT} --holdout 0.3 --format json --report fit.html"));
    let fitted = json(&text);
    assert!(is_near(&fitted["best"]["gain"], 8.0) && is_near(&fitted["best"]["leak"], 0.05), "{fitted}");
    assert_eq!((&fitted["ticks"], &fitted["holdout"]["ticks"]), (&210.into(), &90.into()));
    assert!(fitted["holdout"]["loss"].as_f64() < Some(0.1) && fitted["holdout"]["start_loss"].as_f64() > Some(100.0));
    assert!(project.text("fit.html").contains(r#""measured":["#));
    assert_eq!(project.out(&format!("{FIT} --holdout 0.3 --format json --threads 1")), text);
}

#[test]
fn its_output_takes_the_place_of_those_keys_alone() {
    let project = room();
    let others = "# Mine.\nthreshold = 0.5\n[limits]\nmemory = \"1GiB\"\n[stuffy]\n";
    project.write("ws.toml", format!("GAIN = 8\n{others}constant = 100\n"));
    let options = "--set leak=0.05 --vary stuffy.constant[1]=400:900 --score open_window=opened --match co2=co2";
    project
        .ws(&format!("fit room.ws -i room.csv --config ws.toml {options} -o ws.toml"))
        .exits(0)
        .prints("stuffy.constant[1]");
    let written = project.text("ws.toml");
    let (limit, rest) = written.strip_prefix("\"stuffy.constant[1]\" = ").unwrap().split_once('\n').unwrap();
    assert!((limit.parse::<f64>().unwrap() - 620.0).abs() < 5.0, "{limit}");
    assert_eq!(rest, format!("GAIN = 8\n{others}"));
}

#[test]
fn an_expression_is_minimised_over_populations_and_whole_numbers_too() {
    let project = Project::new();
    project.write("herd.ws", "Param pace = 0 [0, 9]\nState cow ×3 [miss[0,99] = abs(pace - 4)]");
    let best = |line: &str| json(&project.out(&format!("fit {line} --format json")))["best"].clone();
    assert!(is_near(&best("herd.ws -n 2 --vary pace --minimise miss")["pace"], 4.0));
    project.write("bell.ws", "State rung[0,inf] = 0 (merge=sum)\nWhen[ring, cooldown=0] always: rung + 1");
    assert_eq!(best("bell.ws -n 60 --vary ring.cooldown=0:9 --minimise abs(rung-time.tick/4)")["ring.cooldown"], 3.0);
}

#[test]
fn all_the_weights_of_a_chain_can_vary_together() {
    let project = Project::new();
    let source = "State s [a = 1, b = 0, c = 0]\nWhen[r, threshold=0.7] a > 0.5 & b > 0.5 & c > 0.5: emerge e";
    project.write("vote.ws", source);
    let varied = "--vary r.weight[1] --vary r.weight[2] --vary r.weight[3]";
    let found = json(&project.out(&format!("fit vote.ws -n 5 {varied} --minimise 1-e --format json")));
    assert!(found["loss"].as_f64().unwrap() < 0.3, "{found}");
}

#[test]
fn what_cannot_be_fitted_is_refused_with_its_cause() {
    let project = room();
    let refusals = [
        ("--vary gain", "--match"),
        ("--vary stuffy.amount --minimise co2", "amount"),
        ("--vary gain=5:1 --minimise co2", "lower end"),
        ("--vary gain=1,2 --minimise co2", "LOW:HIGH"),
        ("--vary gain --match co2=carbon", "--match"),
        ("--vary gain --minimise co3*2", "co2"),
        ("--vary gain --minimise room", "is a state"),
        ("--vary gain --minimise co2 --holdout 30", "share"),
        ("--vary gain --minimise co2 -o room.csv", "overwrite"),
    ];
    for (options, cause) in refusals {
        project.ws(&format!("fit room.ws -i room.csv {options}")).exits(1).says(cause);
    }
}

#[test]
fn a_sweep_measures_alike_as_lanes_and_one_by_one() {
    let project = room();
    project.write("room.ws", format!("{ROOM}State noise = normal(co2, 5)\nWhen gain > 9: deviation[wild] level=highest\nSettings [collapse_threshold = 0.6]"));
    project.write("nothing.jsonl", r#"{"tick": 1, "set": {"leak": 0.05}}"#);
    let line = "sweep room.ws -i room.csv --vary gain=6:10:2 --seeds 3 --set leak=0.05 --match co2=co2 --score open_window=opened";
    let table = project.out(&format!("{line} --watch co2,noise,gain,system.stability"));
    assert_eq!(table, project.out(&format!("{line} --watch co2,noise,gain,system.stability --patch nothing.jsonl")));
    let rows = Vec::from_iter(table.lines().map(|line| Vec::from_iter(line.split(','))));
    let cell = |run: usize, name| rows[run + 1][rows[0].iter().position(|&heading| heading == name).unwrap()];
    assert!(cell(3, "co2.rmse").parse::<f64>().unwrap() < 1e-9 && cell(0, "co2.bias").starts_with('-'));
    assert_eq!(
        [cell(8, "ticks"), cell(8, "ending"), cell(8, "gain.mean"), cell(0, "ending")],
        ["50", "collapsed", "10", "done"]
    );
    assert_ne!(cell(3, "noise.max"), cell(4, "noise.max"));
}
