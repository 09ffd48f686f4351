//! Takes a table out of its container. The first bytes tell which that is, whatever the file's name.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;

use flate2::read::MultiGzDecoder;
use worldscript_grammar::message;
use zip::ZipArchive;

use super::source::{Origin, Stored};
use super::{Format, Frame, Wanted, damaged, unreadable, workbook};
use crate::quoting::listed;
use crate::text::SAMPLE;
use crate::{Error, Result};

/// The most bytes that go to a temporary file: of an archive's table, a sheet, or a piped file that is not text.
pub const MOST_UNPACKED: u64 = 16 << 30;

/// A table that can be read from its start any number of times.
#[derive(Clone)]
pub(super) enum Content {
    Text(Stored),
    Gzip(Stored),
    /// The text of a sheet, which is always UTF-8 with commas.
    Sheet(Stored),
    Parquet(Stored),
    Frame(Arc<Frame>),
}

pub(super) enum Unpacked {
    Content(Content),
    Stream(Box<dyn Read + Send>),
}

enum Container {
    None,
    Gzip,
    Zip,
    Parquet,
}

impl Container {
    fn of(start: &[u8]) -> Result<Self> {
        Ok(match start {
            [0x1F, 0x8B, ..] => Self::Gzip,
            [b'P', b'K', 3, 4, ..] => Self::Zip,
            [b'P', b'A', b'R', b'1', 0x15, ..] => Self::Parquet,
            [0xD0, 0xCF, 0x11, 0xE0, ..] => {
                return Err(Error::input(message!(
                    "it is an .xls workbook, or one with a password; save it as .xlsx with none, or as CSV",
                    "这是 .xls 工作簿或带密码的工作簿；请另存为不带密码的 .xlsx，或 CSV"
                )));
            }
            _ => Self::None,
        })
    }
}

pub(super) fn unpack(origin: Origin, format: &Format, wanted: Wanted) -> Result<Unpacked> {
    let stored = match origin {
        Origin::Frame(frame) => return Ok(Unpacked::Content(Content::Frame(frame))),
        Origin::Stored(stored) => stored,
        Origin::Stream(stream) => {
            let mut stream = BufReader::with_capacity(SAMPLE, stream);
            match Container::of(stream.fill_buf().map_err(unreadable)?)? {
                Container::None => return Ok(Unpacked::Stream(Box::new(stream))),
                Container::Gzip => return Ok(Unpacked::Stream(Box::new(MultiGzDecoder::new(stream)))),
                // These are read from their ends.
                Container::Zip | Container::Parquet => spool(stream)?,
            }
        }
    };
    open(stored, format, wanted, false).map(Unpacked::Content)
}

fn open(stored: Stored, format: &Format, wanted: Wanted, is_in_archive: bool) -> Result<Content> {
    let mut start = Vec::new();
    stored.reader().and_then(|reader| reader.take(8).read_to_end(&mut start)).map_err(unreadable)?;
    match Container::of(&start)? {
        Container::None => Ok(Content::Text(stored)),
        Container::Gzip => Ok(Content::Gzip(stored)),
        Container::Parquet => Ok(Content::Parquet(stored)),
        Container::Zip => {
            let mut archive = ZipArchive::new(stored.reader().map_err(unreadable)?).map_err(damaged)?;
            if archive.index_for_name("[Content_Types].xml").is_some() {
                check_size(archive.decompressed_size().map_or(0, |size| size.try_into().unwrap_or(u64::MAX)))?;
                return workbook::sheet_as_text(&stored, format.sheet.as_deref(), wanted).map(Content::Sheet);
            }
            let names: Vec<String> =
                archive.file_names().flatten().filter(|name| is_data(name)).map(Into::into).collect();
            let ([name], false) = (&names[..], is_in_archive) else {
                let names = listed(names);
                return Err(Error::input(message!(
                    "the archive holds [{names}], and not one table; unpack the one that you mean, or save it as .xlsx or CSV",
                    "压缩包里是 [{names}]，而不是一张表；请解压出要用的那个文件，或另存为 .xlsx 或 CSV"
                )));
            };
            let entry = archive.by_name(name).map_err(damaged)?;
            check_size(entry.size())?;
            open(spool(entry)?, format, wanted, true)
        }
    }
}

/// Not a folder, nor what macOS adds to an archive.
fn is_data(name: &str) -> bool {
    !name.ends_with('/') && !name.starts_with("__MACOSX/") && !name.ends_with(".DS_Store")
}

pub(super) fn check_size(bytes: u64) -> Result<()> {
    let gibibytes = MOST_UNPACKED >> 30;
    match bytes {
        ..=MOST_UNPACKED => Ok(()),
        _ => Err(Error::input(message!(
            "unpacked, it would be over {gibibytes} GiB; give it as a file of CSV, gzip or Parquet",
            "解压后超过 {gibibytes} GiB；请改用 CSV、gzip 或 Parquet 文件"
        ))),
    }
}

fn spool(bytes: impl Read) -> Result<Stored> {
    let mut file = tempfile::tempfile().map_err(super::no_scratch)?;
    check_size(io::copy(&mut bytes.take(MOST_UNPACKED + 1), &mut file).map_err(unreadable)?)?;
    Ok(Stored::File(file.into()))
}
