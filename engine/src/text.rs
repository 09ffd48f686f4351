//! Turns bytes into text with Unix line ends.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// The most bytes that one row of a table may take.
pub const LONGEST_ROW: usize = 64 << 20;

/// How much of a stream decides its encoding and layout.
pub(crate) const SAMPLE: usize = 64 << 10;

/// A byte order mark overrides this guess.
fn guess_encoding(start: &[u8]) -> &'static Encoding {
    if csv_nose::is_utf8(&start[..start.iter().rposition(u8::is_ascii).unwrap_or(0)]) {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&start[..start.len().min(SAMPLE)], false);
    // A header of a few characters fits several encodings, and GBK is by far the likeliest here.
    detector.guess(Some(b"cn"), Utf8Detection::Allow)
}

pub(crate) fn decode(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| guess_encoding(error.as_bytes()).decode(error.as_bytes()).0.into())
}

/// Decoded text in which every line, the last included, ends with `\n` alone.
pub(crate) struct Lines {
    decoded: Box<dyn Read + Send>,
    replay: Cursor<Vec<u8>>,
    last_byte: u8,
    allowance: usize,
    /// The lines, and the bytes of decoded text, taken from the stream so far.
    pub fetched: u64,
    pub bytes: u64,
    /// Its encoding, if that is a guess among the code pages, which nothing in the bytes can prove.
    pub guess: Option<&'static Encoding>,
    /// Whether some bytes so far may have been no letter.
    pub has_undecodable: bool,
}

impl Lines {
    pub fn new(bytes: Box<dyn Read + Send>, encoding: Option<&'static Encoding>) -> io::Result<Self> {
        let mut bytes = BufReader::with_capacity(SAMPLE, bytes);
        let start = bytes.fill_buf()?;
        let guess = (encoding.is_none() && Encoding::for_bom(start).is_none()).then(|| guess_encoding(start));
        let (encoding, guess) = (encoding.or(guess).unwrap_or(UTF_8), guess.filter(|&guess| guess != UTF_8));
        let decoded =
            DecodeReaderBytesBuilder::new().encoding(Some(encoding)).bom_override(true).strip_bom(true).build(bytes);
        let replay = Cursor::default();
        Ok(Self {
            decoded: Box::new(decoded),
            replay,
            last_byte: b'\n',
            allowance: LONGEST_ROW,
            fetched: 0,
            bytes: 0,
            guess,
            has_undecodable: false,
        })
    }

    /// Whole lines from the start, until the stream ends or `enough` is content with them and the start of the next.
    /// With no whole line, that start. All will be read again.
    pub fn peek(&mut self, mut enough: impl FnMut(&str, &str) -> bool) -> io::Result<String> {
        let (mut start, mut whole, mut chunk) = (Vec::new(), String::new(), vec![0; SAMPLE]);
        loop {
            let length = self.read(&mut chunk)?;
            let end = memchr::memrchr(b'\n', &chunk[..length]).map(|at| start.len() + at + 1);
            start.extend_from_slice(&chunk[..length]);
            whole += &String::from_utf8_lossy(&start[whole.len()..end.unwrap_or(whole.len())]);
            let rest = String::from_utf8_lossy(&start[whole.len()..start.len().min(whole.len() + 64)]).into_owned();
            if length == 0 || (end.is_some() || whole.is_empty()) && enough(&whole, &rest) {
                self.replay = Cursor::new(start);
                return Ok(if whole.trim().is_empty() { rest } else { whole });
            }
        }
    }

    pub fn start_row(&mut self) {
        self.allowance = LONGEST_ROW;
    }

    fn unify_line_ends(&mut self, bytes: &mut [u8]) -> usize {
        if self.last_byte != b'\r' && memchr::memchr(b'\r', bytes).is_none() {
            self.last_byte = bytes[bytes.len() - 1];
            return bytes.len();
        }
        let mut kept = 0;
        for at in 0..bytes.len() {
            let byte = bytes[at];
            bytes[kept] = if byte == b'\r' { b'\n' } else { byte };
            kept += usize::from(byte != b'\n' || self.last_byte != b'\r');
            self.last_byte = byte;
        }
        kept
    }
}

impl Read for Lines {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut length = self.replay.read(buffer)?;
        while length == 0 && !buffer.is_empty() {
            length = match self.decoded.read(buffer)? {
                0 if matches!(self.last_byte, b'\n' | b'\r') => return Ok(0),
                0 => {
                    buffer[0] = b'\n';
                    self.unify_line_ends(&mut buffer[..1])
                }
                length => self.unify_line_ends(&mut buffer[..length]),
            };
            self.fetched += memchr::memchr_iter(b'\n', &buffer[..length]).count() as u64;
            self.bytes += length as u64;
            // The replacement character starts with this byte, as do full-width signs. It only costs a closer look.
            self.has_undecodable = self.has_undecodable || memchr::memchr(0xEF, &buffer[..length]).is_some();
            self.allowance = self.allowance.checked_sub(length).ok_or(io::ErrorKind::FileTooLarge)?;
        }
        Ok(length)
    }
}
