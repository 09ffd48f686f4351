//! The same readings in every container and form.

use std::io::{Cursor, Write};
use std::time::Duration;

use flate2::Compression;
use flate2::write::GzEncoder;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use worldscript::{Column, Frame, Input, InputOptions, Result, Run, Source, TableFormat};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::{Captured, assert_mentions, rows, run_on, world};

const SITE: &str = "State site [heat:°C[-40,60], humidity:%[0,100]]\n";
const CSV: &str = "time,heat,humidity\n2025-06-01 08:00,21.125,40\n2025-06-01 09:00,,41.5\n2025-06-01 11:00,-3,0\n";
const EXPECTED: &str = "1,2025-06-01 08:00:00,21.125,40 2,2025-06-01 09:00:00,21.125,41.5 \
                        3,2025-06-01 10:00:00,21.125,41.5 4,2025-06-01 11:00:00,-3,0";

fn hourly() -> InputOptions {
    InputOptions { time: vec!["time".into()], tick: Some(Duration::from_secs(3600)), ..InputOptions::default() }
}

fn read(table: impl AsRef<[u8]>, options: InputOptions) -> Result<String> {
    Ok(rows(run_on(world(SITE), table, options)?, &[])?.0)
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        writer.start_file(*name, SimpleFileOptions::default()).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// It has a sheet of notes, a title, a margin, typed dates, percentages and a total.
fn workbook(copies: usize) -> Vec<u8> {
    let (mut book, date, percent) =
        (Workbook::new(), Format::new().set_num_format("dd/mm/yy hh:mm"), Format::new().set_num_format("0.0%"));
    book.add_worksheet().set_name("Notes").unwrap().write(0, 0, "Exported by the site office").unwrap();
    for _ in 0..copies {
        let sheet = book.add_worksheet();
        sheet.write(0, 1, "June").unwrap().write_row(2, 1, ["Time", "Heat (°C)", "Humidity"]).unwrap();
        for (row, (hour, heat, share)) in (3..).zip([(8, Some(21.125), 0.4), (9, None, 0.415), (11, Some(-3.0), 0.0)]) {
            let time = ExcelDateTime::from_ymd(2025, 6, 1).unwrap().and_hms(hour, 0, 0).unwrap();
            sheet.write_with_format(row, 1, &time, &date).unwrap().write(row, 2, heat).unwrap();
            sheet.write_with_format(row, 3, share, &percent).unwrap();
        }
        sheet.write(6, 1, "Total").unwrap().write(6, 2, 18.125).unwrap();
    }
    book.save_to_buffer().unwrap()
}

fn parquet() -> Vec<u8> {
    let words = ["11", "08", "09"].map(|hour| format!("2025-06-01 {hour}:00")).into();
    let columns = [
        ("time", Column::Texts { words, codes: vec![0, 1, 2] }),
        ("heat", Column::Numbers(vec![-3.0, 21.125, f64::NAN])),
        ("serial", Column::Integers(vec![1, 2, 3])),
        ("humidity", Column::Numbers(vec![0.0, 40.0, 41.5])),
    ];
    let (frame, file) =
        (Frame::new(columns.map(|(name, it)| (name.to_owned(), it)).into()).unwrap(), Captured::default());
    frame.write(file.sink(), TableFormat::Parquet).unwrap();
    file.0.lock().unwrap().clone()
}

const OBJECTS: [&str; 3] = [
    r#"{"time": "2025-06-01T08:00", "heat": 21.125, "humidity": 40}"#,
    r#"{"time": "2025-06-01T09:00", "site": {"humidity": "41.5"}}"#,
    r#"{"humidity": 0, "heat": -3, "time": "2025-06-01T11:00", "note": "],["}"#,
];

#[test]
fn every_container_gives_the_same_readings() {
    let (head, tail) = CSV.as_bytes().split_at(30);
    for (name, table) in [
        ("csv", CSV.into()),
        ("gzip", gzip(CSV.as_bytes())),
        ("gzip in two members", [gzip(head), gzip(tail)].concat()),
        ("zip", zip(&[("__MACOSX/._a.csv", b"x"), ("june/a.csv", CSV.as_bytes())])),
        ("workbook", workbook(1)),
        ("workbook in a zip", zip(&[("a.xlsx", &workbook(1))])),
        ("parquet", parquet()),
        ("lines", OBJECTS.join("\n").into()),
        ("array on one line", format!("[{}]", OBJECTS.join(",")).into()),
        ("arrays of arrays", format!("[\r\n [{}],\r\n [{}]\r\n]\r\n", OBJECTS[2], OBJECTS[..2].join(",\n")).into()),
        ("indented objects", OBJECTS.join("\n").replace('{', "{\n  ").into()),
    ] {
        assert_eq!(read(table, hourly()).unwrap(), EXPECTED, "{name}");
    }
}

#[test]
fn they_come_down_a_pipe_too() {
    for table in [gzip(CSV.as_bytes()), workbook(1), parquet(), format!("[{}]", OBJECTS.join(",")).into()] {
        let mut run = Run::new(world(SITE));
        run.input = Some(Input::open(Source::stream("pipe", Cursor::new(table)), &run.world, hourly()).unwrap());
        assert_eq!(rows(run, &[]).unwrap().0, EXPECTED);
    }
}

#[test]
fn rows_of_name_and_value_give_them_too() {
    let table = "#datatype,string,long,dateTime:RFC3339,double,string,string\n,result,table,time,_value,_field,_measurement\n\
                 ,,0,2025-06-01T08:00,21.125,heat,site\n,,0,2025-06-01T11:00,-3,heat,site\n\n\
                 ,result,table,time,_value,_field,_measurement\n,,1,2025-06-01T08:00,40,rh,site\n\
                 ,,1,2025-06-01T09:00,41.5,rh,site\n,,1,2025-06-01T11:00,0,rh,site\n,,2,2025-06-01T09:00,ok,status,site\n";
    let (tag, map) = (vec!["_measurement".into(), "_field".into()], vec![("site.rh".into(), "humidity".into())]);
    let options = InputOptions { tag, tag_value: Some("_value".into()), map, ..hourly() };
    let (found, summary) = rows(run_on(world(SITE), table, options.clone()).unwrap(), &[]).unwrap();
    assert_eq!(found, EXPECTED);
    assert!(summary.inputs[0].unused_columns.contains(&"site.status".to_owned()));
    assert_mentions(read(table.replace(",heat,", ",warmth,"), options).unwrap_err(), &["site.heat", "site.warmth"]);
}

#[test]
fn a_container_with_no_one_table_is_refused() {
    let refusal = |table: &[u8]| read(table, hourly()).unwrap_err();
    assert_mentions(refusal(&workbook(2)), &["--sheet", "Sheet2, Sheet3"]);
    let mut chosen = hourly();
    chosen.format.sheet = Some("sheet3".into());
    assert_eq!(read(workbook(2), chosen).unwrap(), EXPECTED);
    assert_mentions(refusal(&zip(&[("a.csv", b"1"), ("b.csv", b"2")])), &["a.csv, b.csv"]);
    assert_mentions(refusal(b"\xD0\xCF\x11\xE0\xA1\xB1"), &[".xlsx"]);
    assert_mentions(refusal(format!("[{},\n7]", OBJECTS[0]).as_bytes()), &["line 2", "not a JSON object"]);
}

#[test]
fn a_file_that_is_cut_short_or_damaged_never_gives_other_readings_in_silence() {
    for table in [gzip(CSV.as_bytes()), workbook(1), parquet(), format!("[{}]", OBJECTS.join(",")).into()] {
        for length in (8..table.len()).step_by(table.len() / 40) {
            assert!(read(&table[..length], hourly()).is_err(), "{length} of {} bytes", table.len());
        }
    }
    for mut table in [gzip(CSV.as_bytes()), zip(&[("a.csv", CSV.as_bytes())])] {
        let middle = table.len() / 3;
        table[middle] ^= 4;
        assert!(read(table, hourly()).is_err());
    }
}
