//! Columns and cells as exports have them.

use worldscript::{Format, InputOptions, Language, Result, Scorer, Summary};

use crate::{assert_mentions, pairs, rows, run_on, warnings, world};

fn read(source: &str, table: impl AsRef<[u8]>, options: InputOptions) -> Result<(String, Summary)> {
    rows(run_on(world(source), table, options)?, &[])
}

fn values(source: &str, table: &str, options: InputOptions) -> String {
    read(source, table, options).unwrap().0
}

fn mapping(map: &[(&str, &str)]) -> InputOptions {
    InputOptions { map: pairs(map), ..InputOptions::default() }
}

fn missing(words: &[&str]) -> InputOptions {
    let format = Format { missing: words.iter().map(|&word| word.into()).collect(), ..Format::default() };
    InputOptions { format, ..InputOptions::default() }
}

#[test]
fn a_column_goes_by_its_position_with_or_without_a_header() {
    for table in [
        "2025-06-01;on;7\n2025-06-02;off;8\n",
        "Logger 12\n2025-06-01;on;7\n2025-06-02;off;8\n",
        "day;x;x\n2025-06-01;1;7\n2025-06-02;2;8\n",
        ",0,1\n0,5,7\n1,6,8\n",
        "day,1,2\n1,5,7\n2,6,8\n",
    ] {
        assert_eq!(values("State x[0,9]\n", table, mapping(&[("#3", "x")])), "1,7 2,8", "{table}");
    }
    assert_mentions(read("State x[0,9]\n", "x,x\n1,2\n", mapping(&[])).unwrap_err(), &["--map '#2=FIELD'"]);
    assert_mentions(read("State x[0,9]\n", "1,2\n", mapping(&[("#3", "x")])).unwrap_err(), &["no column `#3`"]);
}

#[test]
fn a_prefix_is_converted_in_a_cell_a_heading_or_a_row_of_units() {
    let plant = "State s [power:kW[0,5000], speed:km/h[0,9]]\n";
    for table in [
        "power,speed\n1.5MW,2000 m/h\n850 W,3\n",
        "Power [W],speed (m/h)\n1500000,2000\n0.85 kW,3000\n",
        "power,speed\nMW,km/h\n1.5,2\n0.00085,3\n",
    ] {
        assert_eq!(values(plant, table, InputOptions::default()), "1,1500,2 2,0.85,3", "{table}");
    }
    let (_, summary) = read(plant, "P1 (W),speed\n20,1\n", mapping(&[("P1 (W)", "power")])).unwrap();
    assert_mentions(summary.to_text(Language::English), &["converted ×0.001"]);
    let (found, summary) = read("State s [a:in[0,9], b:m²[0,9]]\n", "a,b\n5 min,2 km²\n", mapping(&[])).unwrap();
    assert_eq!((&*found, summary.warnings().len()), ("1,,", 2));
}

#[test]
fn capitals_match_in_any_script() {
    let source = "State Zimmer [Température[0,9], ΟΔΟΣ[0,9], straße[0,9], влажность[0,9]]\n";
    let table = "TEMPE\u{301}RATURE,οδος,STRASSE,Zimmer.Влажность\n1,2,3,4\n";
    assert_eq!(values(source, table, InputOptions::default()), "1,1,2,3,4");
}

#[test]
fn states_of_switches_are_numbers() {
    assert_eq!(values("State x[0,1]\n", "x\nOpen\nUnknown\nOFF\n开\n", mapping(&[])), "1,1 2,1 3,0 4,1");
}

#[test]
fn advice_for_one_column_leaves_the_others_alone() {
    let (source, table) = ("State s [kelvin[200,400], rain[0,9]]\n", "kelvin,rain\n280,1\n0.0,0.0\n281,dry\n");
    let advice = warnings(&read(source, table, mapping(&[])).unwrap().1);
    assert_mentions(advice, &["--missing 'kelvin=0.0'", "--value 'dry=NUMBER'", "--missing 'rain=dry'"]);
    assert_eq!(values(source, table, missing(&["Kelvin=0", "#2=dry"])), "1,280,1 2,280,0 3,281,0");
    assert_mentions(warnings(&read(source, table, missing(&["kelvn=0"])).unwrap().1), &["no column `kelvn`"]);
}

#[test]
fn a_wrong_guess_at_the_encoding_ends_in_an_error() {
    let latin = |text| encoding_rs::WINDOWS_1252.encode(text).0.into_owned();
    let late = [format!("x,id\n{}", "1,0\n".repeat(20_000)).into_bytes(), latin("2,é\n")].concat();
    for (source, table) in [
        ("State s [x[0,9], température[0,9] = 1]\n", latin("x,température\n1,2\n")),
        ("State s [x:°C[0,9]]\n", latin("x\n1\n2\n3°C\n4\n")),
        ("State probe ×0~9 [x[0,9]]\n", late),
    ] {
        match read(source, &table, mapping(&[])) {
            Err(error) => assert_mentions(error, &["--encoding"]),
            Ok((_, summary)) => assert_eq!(summary.inputs[0].guessed_encoding, Some("windows-1252"), "{source}"),
        }
    }
}

#[test]
fn each_instance_is_scored_against_its_own_label() {
    let source = "meso State store ×1 [open = 1]\nmicro State fridge ×2 of store [t[0,9]]\n\
                  When t > 5: emerge alarm\nWhen open and alarm: emerge call\n";
    let score = |table, event| {
        let mut run =
            run_on(world(source), table, InputOptions { labels: vec!["broken".into()], ..mapping(&[]) }).unwrap();
        run.scorers.push(Scorer::new(&run.world, event, "broken").unwrap());
        let score = run.complete().unwrap().scores.remove(0);
        [score.hits, score.misses, score.false_alarms, score.correct_rejections, score.episodes]
    };
    let long = "id,t,broken\n0,1,yes\n1,9,no\n0,9,yes\n1,1,no\n";
    assert_eq!(score(long, "alarm"), [1, 1, 1, 1, 1]);
    assert_eq!(
        score("fridge[0].t,fridge[1].t,fridge[0].broken,fridge[1].broken\n1,9,1,0\n9,1,1,0\n", "alarm"),
        [1, 1, 1, 1, 1]
    );
    assert_eq!(score(long, "call"), [1, 1, 0, 0, 1]);
}

#[test]
fn the_keys_of_many_instances_share_one_account() {
    let keys = Vec::from_iter((0..1000).map(|row| format!("\"car[{row}].speed\": {}", row % 7)));
    let run =
        run_on(world("State car ×1000 [speed[0,9]]\n"), format!("{{{}}}\n", keys.join(",")), mapping(&[])).unwrap();
    let (found, summary) = rows(run, &["car[999].speed"]).unwrap();
    let columns = &summary.inputs[0].columns;
    assert_eq!((&*found, columns.iter().map(|column| column.readings).sum()), ("1,5", 1000_u64));
    assert_eq!((columns.len(), &*columns[256].column), (257, "car[…].speed"));
}
