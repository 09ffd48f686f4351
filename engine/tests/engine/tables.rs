//! Tables as people save them give the readings of a clean one, or an error that names the cause.

use std::io::{self, Read};

use worldscript::{Decimal, Format, Input, InputOptions, Readings, Source};

use crate::{ROOM, assert_mentions, feed_room, pairs, rows, run_on, warnings, world};

const CLEAN: &str = "温度,湿度\n21.5,0.4\n-3,1\n";
const EXPECTED: &str = "1,21.5,0.4 2,-3,1";

fn read(table: impl AsRef<[u8]>) -> String {
    feed_room(table, InputOptions::default()).unwrap().0
}

fn refusal(table: impl AsRef<[u8]>) -> String {
    feed_room(table, InputOptions::default()).unwrap_err().to_string()
}

fn with(format: Format) -> InputOptions {
    InputOptions { format, ..InputOptions::default() }
}

#[test]
fn every_layout_gives_the_same_readings_and_no_warning() {
    for table in [
        CLEAN,
        "\u{FEFF}温度,湿度\r\n21.5,0.4\r\n-3,1",
        "温度,湿度\r21.5,0.4\r-3,1\r",
        "温度\t湿度\n21.5\t0.4\n-3\t1\n",
        "温度;湿度\n21,5;0,4\n-3;1\n",
        "sep=;\n温度;湿度\n21,5;0,4\n-3;1\n",
        "\"温度\",\"湿度\"\n\"21,5\",\"0,4\"\n\"-3\",\"1\"\n",
        " 湿度 , 房间.温度 \n 0.4, \"21.5\" \n1, -3\n",
        "温度（℃）,湿度\n21.5℃,40%\n−3 °C,是\n",
        "温度,湿度\n２１．５,4e-1\n(3.0),TRUE\n",
        "Room report\n\n温度,湿度\n21.5,0.4\n\n   \n-3,1\nSource: the janitor\n",
        "一月报表,\n,\n温度,湿度\n℃,-\n21.5,0.4\n-3,1\n合计,1.4\n,\n,\n",
        "# exported, today\n温度,湿度,\n21.5,0.4,\n-3,1,\n",
        "温度,湿度\n21.5,0.4,\n-3,1,\n",
        "温度,湿度\n21.5,0.4\n\nUpstairs\n湿度,温度\n1,-3\n",
        "\"温度\",\"湿度\"\n\"a\",21.5,0.4\n\"b\",-3,1\n",
        "温度,湿度\n1,21.5,0.4\n2,-3,1\n",
        "note,温度,湿度\n\"two\nlines, really\",21.5,0.4\n,-3,1\n",
        "{\"温度\": 21.5, \"湿度\": 0.4}\n\n{\"房间.温度\": \"-3\", \"湿度\": true, \"other\": [1]}",
        "// by hand\r\n{\"房间\": {\"温度\": 21.5, \"\\u6e7f度\": 0.4}}\r\n{\"温度\": -3, \"湿度\": 1, \"x\": NaN}\r\n",
    ] {
        let (found, summary) =
            feed_room(table, InputOptions::default()).unwrap_or_else(|error| panic!("{table:?}: {error}"));
        assert_eq!((found.as_str(), warnings(&summary).as_str()), (EXPECTED, ""), "{table:?}");
    }
}

#[test]
fn excel_encodings_are_decoded() {
    let utf16 =
        |bytes: fn(u16) -> [u8; 2]| format!("\u{FEFF}{CLEAN}").encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    assert_eq!(read(utf16(u16::to_le_bytes)), EXPECTED);
    assert_eq!(read(utf16(u16::to_be_bytes)), EXPECTED);
    assert_eq!(read(encoding_rs::GBK.encode(CLEAN).0), EXPECTED);
    assert_eq!(read(encoding_rs::GBK.encode("温度\n7\n").0), "1,7,0");
}

/// Gives one byte at a time, as a slow pipe may.
struct Trickle(io::Cursor<Vec<u8>>);

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.by_ref().take(1).read(buffer)
    }
}

#[test]
fn a_slow_pipe_reads_like_a_file() {
    let mut run = worldscript::Run::new(world(ROOM));
    let bytes = Trickle(io::Cursor::new("Title\r\n温度,湿度\r\n21.5,0.4\r\n-3,1".into()));
    run.input = Some(Input::open(Source::stream("pipe", bytes), &run.world, InputOptions::default()).unwrap());
    assert_eq!(rows(run, &[]).unwrap().0, EXPECTED);
}

#[test]
fn an_endless_table_is_read_as_it_comes() {
    let (world, mut readings) = (world(ROOM), Readings::default());
    let endless = io::Cursor::new("温度\n5\n6\n").chain(io::repeat(b'\n'));
    let mut input = Input::open(Source::stream("pipe", endless), &world, InputOptions::default()).unwrap();
    assert!(input.next(&mut readings).unwrap());
    assert_eq!(readings.values[0].2, 5.0);
}

#[test]
fn gaps_are_ticks_with_no_reading() {
    assert_eq!(read("温度,湿度\n5,0.1\nNA,NaN\n,\n-,--\n6,\n"), "1,5,0.1 2,5,0.1 3,5,0.1 4,5,0.1 5,6,0.1");
    assert_eq!(read("温度,湿度\n,\n5,0.1\n"), "1,0,0 2,5,0.1");
    assert_eq!(read("{}\n{\"温度\": null}\n{\"温度\": 5}\n"), "1,0,0 2,0,0 3,5,0");
}

#[test]
fn joined_files_may_change_their_columns() {
    let parts: String = (0..3000).map(|part| format!("温度,x{part}\n5,1\ny{part},温度\n1,6\n")).collect();
    assert!(read(parts + "湿度,温度\n0.5,7\n").ends_with("5999,5,0 6000,6,0 6001,7,0.5"));
}

#[test]
fn a_row_of_words_is_still_a_row() {
    assert_eq!(read("day,温度\nMon,NA\nTue,\nWed,5\n"), "1,0,0 2,0,0 3,5,0");
    assert_eq!(read("温度\nERR\n5\nERR\n6\n"), "1,0,0 2,5,0 3,5,0 4,6,0");
}

#[test]
fn options_settle_what_is_not_detected() {
    let format = Format { delimiter: Some(b' '), encoding: Some("big5".into()), ..Format::default() };
    let table = encoding_rs::BIG5.encode("\"溫度\" \"b\"\n\"1\" 21.5 0\n").0;
    let options = InputOptions { map: pairs(&[("溫度", "温度")]), ..with(format) };
    assert_eq!(feed_room(table, options).unwrap().0, "1,21.5,0");
}

#[test]
fn sentinels_and_labels_mean_what_the_user_says() {
    let format = Format {
        missing: vec!["-200".into(), "ERR".into()],
        values: pairs(&[("not fire", 0.0), ("fire", 1.0)]),
        ..Format::default()
    };
    let (found, summary) = feed_room("温度,湿度\n5,Fire \n-200.0,not  fire\nerr,fire\n", with(format)).unwrap();
    assert_eq!((found.as_str(), warnings(&summary).as_str()), ("1,5,1 2,5,0 3,5,1", ""));
}

#[test]
fn a_damaged_row_gives_no_readings_and_is_reported_with_its_line() {
    for end in ["\n", "\r\n", "\r"] {
        let table = ["Title", "温度,湿度", "5,0.1", "", "6 0.2", "7,0,3", "8,0.4"].join(end);
        let (found, summary) = feed_room(table, InputOptions::default()).unwrap();
        assert_eq!(found, "1,5,0.1 2,5,0.1 3,5,0.1 4,8,0.4");
        assert_mentions(warnings(&summary), &["in.csv: lines 5, 6: not as many cells"]);
    }
    let (found, summary) = feed_room("{\"温度\": 5}\n{\"温度\": 6,\n{\"温度\": 7}\n", InputOptions::default()).unwrap();
    assert_eq!(found, "1,5,0 2,5,0 3,7,0");
    assert_mentions(warnings(&summary), &["line 2: not one JSON object"]);
}

#[test]
fn a_few_bad_cells_are_warnings_and_many_an_error() {
    let (_, summary) = feed_room("温度,湿度\n5,0.1\nabout 6,0.2\n7,30\n", InputOptions::default()).unwrap();
    assert_mentions(warnings(&summary), &["`about 6` on line 3", "first 30 on line 4"]);
    assert_mentions(refusal("温度,湿度\n5,40\n6,41\n7,42\n"), &["`湿度`", "outside [0, 1]", "湿度[low,high]"]);
    assert_mentions(refusal("温度,湿度\n5,wet\n6,dry\n7,wet\n"), &["`湿度`", "--value 'wet=NUMBER'"]);
    assert_mentions(refusal("温度,湿度\n5℉,0\n6℉,0\n7%,0\n"), &["`温度`", "not numbers"]);
}

#[test]
fn a_comma_is_read_by_the_evidence_or_not_at_all() {
    assert_eq!(read("温度;湿度\n1,234;0,5\n"), "1,1.234,0.5");
    assert_eq!(read("温度;湿度\n1.234;0,5\n1 234,5;1\n"), "1,1234,0.5 2,1234.5,1");
    assert_eq!(read("温度,湿度\n\"1,234\",0.5\n"), "1,1234,0.5");
    assert_mentions(refusal("温度;湿度\n1,234;1\n"), &["line 2", "`1,234`", "--decimal"]);
    assert_mentions(refusal("温度;湿度\n1.234;1\n"), &["`1.234`", "--decimal"]);
    assert_eq!(read("温度;湿度\n1.234;0.5\n"), "1,1.234,0.5");
    let point = with(Format { decimal: Some(Decimal::Point), ..Format::default() });
    assert_eq!(feed_room("温度;湿度\n1,234;1\n", point).unwrap().0, "1,1234,1");
    assert_mentions(refusal("温度,湿度\n21,5,1\n22,5,1\n23,5,1\n"), &["most of the table", "--delimiter"]);
}

#[test]
fn what_cannot_be_a_table_of_readings_is_refused() {
    assert_mentions(refusal(""), &["in.csv: it is empty"]);
    assert_mentions(refusal("a,b\n1,2\n"), &["no column names a field", "房间.温度", "--map", "its columns: a, b"]);
    assert_mentions(refusal("{\"a\": 1}\n"), &["no column names a field"]);
    assert_mentions(refusal("温度(℉)\n70\n"), &["no column names a field"]);
    assert_mentions(refusal("温度,房间.温度\n1,2\n"), &["`温度` and `房间.温度`"]);
    assert_mentions(refusal("PK\u{3}\u{4}\u{14}\0"), &["may be damaged"]);
    assert_mentions(refusal("温度,note\n1,\"open\n2,b\n3,c\n"), &["line 2", "quote"]);
}

#[test]
fn columns_that_are_asked_for_must_be_there() {
    let map = |pair| InputOptions { map: pairs(&[pair]), ..InputOptions::default() };
    assert_eq!(feed_room("T,温度\n5,9\n", map(("t", "温度"))).unwrap().0, "1,5,0");
    assert_mentions(feed_room(CLEAN, map(("T", "温度"))).unwrap_err(), &["no column `T` for --map"]);
    assert_mentions(feed_room(CLEAN, map(("温度", "房间.温渡"))).unwrap_err(), &["--map", "房间.温度"]);

    let refusal = |source, table| rows(run_on(world(source), table, InputOptions::default())?, &[]);
    let outside = "State 房间 [温度]\nWhen 外部输入.门 > 0.5: 涌现 开门\n";
    assert_mentions(refusal(outside, "温度\n1\n").unwrap_err(), &["no column feeds `外部输入.门`"]);
    assert_mentions(refusal(outside, "{\"温度\": 1}\n").unwrap_err(), &["no column feeds `外部输入.门`"]);
    assert_mentions(refusal("State 甲 [x]\nState 乙 [x]\n", "x\n1\n").unwrap_err(), &["甲.x", "乙.x", "--map"]);
}

#[test]
fn a_name_is_matched_as_people_write_it() {
    let source = "State wind [top_speed[0,50], gusts = top_speed > 20]\nWhen gusts: lower top_speed 1\n";
    let (found, summary) =
        rows(run_on(world(source), "Top Speed (m/s),gusts\n30,0\n", InputOptions::default()).unwrap(), &[]).unwrap();
    assert_eq!(found, "1,30,1");
    assert_eq!(summary.inputs[0].unused_columns, ["gusts"]);
    assert_mentions(warnings(&summary), &["rules modify wind.top_speed too"]);
}

#[test]
fn a_negative_number_may_be_in_brackets_or_end_in_its_sign() {
    let (rows, _) = feed_room("温度,湿度\n3.5-,0\n(2),0\n1−,0\n", InputOptions::default()).unwrap();
    assert_eq!(rows, "1,-3.5,0 2,-2,0 3,-1,0");
}
