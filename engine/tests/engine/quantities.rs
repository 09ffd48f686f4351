//! Quantities, sensors and ids, from the table that goes in to the text that comes out.

use std::time::Duration;

use worldscript::{
    Format, InputOptions, Language, Recorder, Run, Source, TableFormat, World, WorldOptions, read_instances,
};

use crate::{assert_mentions, rows, run_on, world, world_with, written};

const FLEET: &str = "meso State store [warmest[-40,40]]\nmicro State fridge ×1 of store [t:°C[-40,40]]\n\
                     Link fridge.t aggregate→ store.warmest (mode=max)\nWhen[warm] t > 5: emerge too_warm\n";

fn fleet(instances: &'static str) -> World {
    let tables = vec![("fridge".to_owned(), Source::bytes("fleet.csv", instances))];
    let (census, _) = read_instances(world(FLEET).program(), tables, &Format::default(), &Default::default()).unwrap();
    world_with(FLEET, WorldOptions { census, ..WorldOptions::default() })
}

fn values(source: &str, table: &str, options: InputOptions) -> String {
    rows(run_on(world(source), table, options).unwrap(), &[]).unwrap().0
}

#[test]
fn a_number_in_brackets_is_an_id_where_there_are_ids() {
    let mut world = fleet("id\n1\n2\n3\n");
    world.feed(&[("fridge[1].t", 9.0)]).unwrap();
    assert_mentions(world.explain("warm").unwrap().to_text(Language::English), &["for fridge[1]", "It fires"]);
    world.step();
    assert_mentions(serde_json::to_string(&world.events()).unwrap(), &[r#""instance":"1""#]);
    assert_eq!((world.read("fridge[1].t").unwrap(), world.column("t").unwrap()[0]), (9.0, 9.0));
    assert_mentions(world.read("fridge[0].t").unwrap_err(), &["goes by its id", "fridge[1].t"]);

    let run = run_on(fleet("id\nFR-a.1\nfr-A.1\n"), "fridge[fr-A.1].t\n7\n", InputOptions::default()).unwrap();
    assert_eq!(rows(run, &["fridge[FR-a.1].t", "fridge[fr-A.1].t"]).unwrap().0, "1,,7");
}

#[test]
fn no_number_is_invented_for_a_sensor_that_waits() {
    let run = || run_on(fleet("id,t\na,\nb,3\nc,\n"), "id,t\na,\na,-2\n", InputOptions::default()).unwrap();
    assert_eq!(rows(run(), &["t"]).unwrap().0, "1,a, 1,b,3 1,c, 2,a,-2 2,b,3 2,c,");
    let (lines, _) = written(run(), &["fridge[c].t", "warmest"], TableFormat::JsonLines).unwrap();
    assert_mentions(lines, &[r#""fridge[c].t":null,"warmest":3"#]);

    let mut run = run_on(world("State x[0,100]\n"), "x\nNA\n70\n80\n", InputOptions::default()).unwrap();
    run.recorder = Some(Recorder::new(&run.world, None, &run.patches));
    let summary = run.complete().unwrap().to_text(Language::English);
    let line = summary.lines().find(|line| line.starts_with("x ")).unwrap();
    assert_eq!(line.split_whitespace().collect::<Vec<_>>()[..5], ["x", "70", "80", "70", "80"]);
}

#[test]
fn a_sensor_needs_a_column_in_its_own_unit() {
    let refusal = |table| run_on(world("State s [x, power:mW[0,9]]\n"), table, InputOptions::default()).err().unwrap();
    assert_mentions(refusal("x\n1\n"), &["no column feeds `s.power`", "initial value"]);
    assert_mentions(refusal("x,power (hp)\n1,2\n"), &["hp", "mW"]);
    assert_eq!(values("State volume:m³[0,9]\n", "volume (m3)\n2m3\n", InputOptions::default()), "1,2");
}

#[test]
fn readings_of_one_tick_become_one_as_the_field_says() {
    let source = "State s [a[0,9], b[0,9] (readings=mean, missing=(-1, 9)), c[0,9] (readings=max), \
                  d[0,9] (readings=min), e[0,99] (readings=sum)]\n";
    let table = "t,a,b,c,d,e\n0,1,1,1,1,1\n20,6,6,6,6,6\n30,,-1,,,\n40,2,2,2,2,2\n60,5,9,5,5,5\n";
    let options = InputOptions { time: vec!["t".into()], tick: Some(Duration::from_secs(60)), ..Default::default() };
    let cells = |row: &str| row.splitn(3, ',').last().unwrap().to_owned();
    assert_eq!(values(source, table, options).split(' ').map(cells).collect::<Vec<_>>(), ["2,3,6,1,9", "5,3,5,5,5"]);
}

#[test]
fn the_tick_that_a_source_gives_places_rows_by_their_time() {
    let timed = InputOptions { time: vec!["t".into()], ..InputOptions::default() };
    let table = "t,x\n2024-01-01 00:10,1\n2024-01-01 00:50,2\n2024-01-01 02:00,3\n";
    assert_eq!(
        values("Settings [tick = 1h]\nState x[0,9]\n", table, timed),
        "1,2024-01-01 00:00:00,2 2,2024-01-01 01:00:00,2 3,2024-01-01 02:00:00,3"
    );
}

#[test]
fn an_english_summary_is_all_in_english_and_names_the_field_at_fault() {
    let source = "State s [x = 0, twice[0,1] = x × 4]\nWhen input.y > 0.5: x + 0.01\n";
    let mut run: Run = run_on(world(source), "x,y\n0,0\n1,7\n", InputOptions::default()).unwrap();
    run.recorder = Some(Recorder::new(&run.world, None, &run.patches));
    let rule = run.world.program().rule_name(worldscript::bytecode::RuleId(0)).to_string();
    let explanation = run.world.explain(&rule).unwrap().to_text(Language::English);
    let summary = run.complete().unwrap();
    let text = summary.to_text(Language::English);
    assert_mentions(&text, &["state_jump (s.x)", "out_of_range (s.twice)", "bad_input (input.y)"]);
    // The script has its own words in both languages.
    let page = summary.to_html("run", Language::English).split("<script>").next().unwrap().to_owned();
    for text in [text, page, explanation] {
        assert!(!text.contains(|letter| ('\u{4E00}'..='\u{9FFF}').contains(&letter)), "{text}");
    }
}
