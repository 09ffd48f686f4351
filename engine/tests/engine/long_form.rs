//! Populations: instance tables, and input and output with a row for each instance.

use worldscript::{Format, InputOptions, Result, Run, Source, TableFormat, World, WorldOptions, read_instances};

use crate::{assert_mentions, rows, run_on, warnings, world, world_with, written};

const TRAFFIC: &str = "中域 State 路段 ×2 [限速=0.5]\n微域 State 单车 ×2 属于 路段 [车速=0 (Δmax=1)]\n";

fn listed(tables: &[(&str, &str)]) -> Result<World> {
    let tables = tables.iter().map(|(state, table)| (state.to_string(), Source::bytes("list.csv", *table))).collect();
    let (census, _) = read_instances(world(TRAFFIC).program(), tables, &Format::default(), &Default::default())?;
    Ok(world_with(TRAFFIC, WorldOptions { census, ..WorldOptions::default() }))
}

fn cars(table: &str, options: InputOptions) -> String {
    rows(run_on(world(TRAFFIC), table, options).unwrap(), &["单车"]).unwrap().0
}

#[test]
fn rows_share_a_tick_by_number_by_time_or_until_an_id_repeats() {
    let expected = "1,0,0,0.1 1,1,1,0.2 2,0,0,0.1 2,1,1,0.3";
    assert_eq!(cars("id,车速\n0,0.1\n1,0.2\n1,0.3\n", InputOptions::default()), expected);
    assert_eq!(cars("tick,单车ID,车速\n0,1,0.9\n0,0,0.1\n0,1,0.2\n1,1,0.3\n", InputOptions::default()), expected);
    let lines = "{\"id\": 0, \"车速\": 0.1}\n{\"id\": 1, \"车速\": 0.2}\n{\"id\": 1, \"单车.车速\": 0.3}\n";
    assert_eq!(cars(lines, InputOptions::default()), expected);
    let timed = InputOptions { time: vec!["t".into()], ..InputOptions::default() };
    assert_eq!(cars("t,id,车速\na,0,0.1\nb,1,0.3\n", timed), "1,a,0,0,0.1 1,a,1,1,0 2,b,0,0,0.1 2,b,1,1,0.3");
}

#[test]
fn membership_follows_the_parent_column() {
    let source = format!("{TRAFFIC}Link 单车.车速 聚合→ 路段.限速 (方式=求和)\n");
    let table = "tick,id,路段,车速\n1,0,,0.1\n1,1,,0.2\n2,1,0,\n";
    let (found, _) = rows(run_on(world(&source), table, InputOptions::default()).unwrap(), &["路段[0].限速"]).unwrap();
    assert_eq!(found, "1,0.1 2,0.3");
    assert_eq!(cars("id,路段\n1,0\n", InputOptions::default()), "1,0,0,0 1,1,0,0");
}

/// The second and fourth cars never have a speed.
#[test]
fn a_group_has_a_mean_while_moves_leave_it_a_member_with_a_value() {
    let source = "macro State road ×3 [mean[0,99]]\nState car ×4 of road [v[0,99]]\nLink car.v aggregate→ road.mean\n";
    let table = "tick,id,road,v\n1,0,,10\n1,2,,30\n2,0,1,\n3,0,2,\n4,2,2,\n";
    let run = run_on(world(source), table, InputOptions::default()).unwrap();
    let (found, _) = rows(run, &["road[0].mean", "road[1].mean", "road[2].mean"]).unwrap();
    assert_eq!(found, "1,10,30, 2,,20, 3,,30,10 4,,,20");
}

#[test]
fn instance_tables_give_count_ids_parents_and_initial_values() {
    let tables = [("单车", "id,路段,车速\n京A,南,0.3\n京B,北,\n=1+1,南,0.5\n"), ("路段", "id\n北\n南\n")];
    let run = run_on(listed(&tables).unwrap(), "id,车速\n京B,0.9\n沪C,0.1\n", InputOptions::default()).unwrap();
    let (text, summary) = written(run, &["车速"], TableFormat::Csv).unwrap();
    assert_eq!(text, "tick,id,路段,车速\n1,京A,南,0.3\n1,京B,北,0.9\n1,'=1+1,南,0.5\n");
    assert_mentions(warnings(&summary), &["line 3: the id names no instance"]);
}

#[test]
fn long_form_output_reads_back_in() {
    let run = run_on(world(TRAFFIC), "id,路段,车速\n0,1,0.1\n0,0,0.2\n", InputOptions::default()).unwrap();
    let (first, _) = written(run, &["单车"], TableFormat::Csv).unwrap();
    let again = run_on(world(TRAFFIC), &first, InputOptions::default()).unwrap();
    assert_eq!(written(again, &["单车"], TableFormat::Csv).unwrap().0, first);
}

#[test]
fn a_faulty_instance_table_is_refused() {
    let refusal = |state, table| listed(&[(state, table)]).err().unwrap();
    assert_mentions(refusal("单车", "id\na\nb\na\n"), &["list.csv: line 4", "id of its own"]);
    assert_mentions(refusal("单车", "id,路段\na,北\n"), &["line 2", "--instances 路段=FILE"]);
    assert_mentions(refusal("单车", "id,车速\na,0.1\nb,0,2\nc,0.3\n"), &["line 3"]);
    assert_mentions(refusal("单车", "speed\n1\n"), &["id, 路段, 车速", "speed"]);
    assert_mentions(refusal("汽车", "id\na\n"), &["not a population", "单车"]);
}

#[test]
fn a_population_needs_ids_and_one_table_one_population() {
    let refusal = |table| run_on(world(TRAFFIC), table, InputOptions::default()).err().unwrap();
    assert_mentions(refusal("车速\n0.1\n"), &["--id"]);
    assert_mentions(refusal("id,车速,限速\n0,0.1,0.2\n"), &["`单车` and `路段`"]);
    assert_mentions(refusal("单车[2].车速\n0.1\n"), &["there are 2"]);
    assert_mentions(rows(Run::new(world(TRAFFIC)), &["单车", "路段"]).unwrap_err(), &["one table cannot"]);
}
