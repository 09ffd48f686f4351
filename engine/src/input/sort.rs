//! Puts the rows of a table in order, in bounded memory. What does not fit goes to temporary files.

use std::borrow::Cow;
use std::convert::Infallible;
use std::fs::File;

use bincode::config::standard;
use grenad::{MergeFunction, MergerIter, SortAlgorithm, Sorter};

use super::clock::Stamp;
use crate::Result;
use crate::table::{Row, no_scratch};

const MEMORY: usize = 16 << 20;
/// Past this many, the files are merged into one.
const MOST_FILES: usize = 200;

/// Where a row belongs among the others.
pub(super) type Rank = [i64; 2];

struct KeysAreUnique;

impl MergeFunction for KeysAreUnique {
    type Error = Infallible;

    fn merge<'a>(&self, _: &[u8], rows: &[Cow<'a, [u8]>]) -> std::result::Result<Cow<'a, [u8]>, Infallible> {
        Ok(rows[0].clone())
    }
}

/// Rows of one rank keep their order.
pub(super) struct RowSorter {
    sorter: Sorter<KeysAreUnique>,
    count: i64,
    bytes: Vec<u8>,
}

pub(super) struct SortedRows(MergerIter<File, KeysAreUnique>);

impl RowSorter {
    pub fn new() -> Self {
        let mut builder = Sorter::builder(KeysAreUnique);
        builder.dump_threshold(MEMORY).max_nb_chunks(MOST_FILES).sort_algorithm(SortAlgorithm::Unstable);
        Self { sorter: builder.build(), count: 0, bytes: Vec::new() }
    }

    pub fn push(&mut self, rank: Rank, stamp: Option<Stamp>, row: &Row) -> Result<()> {
        // With its sign bit turned, a number sorts as its bytes do.
        let key = [rank[0], rank[1], self.count].map(|part| (part ^ i64::MIN).to_be_bytes());
        self.count += 1;
        self.bytes.clear();
        bincode::serde::encode_into_std_write((stamp, row), &mut self.bytes, standard()).map_err(no_scratch)?;
        self.sorter.insert(key.as_flattened(), &self.bytes).map_err(no_scratch)
    }

    pub fn finish(self) -> Result<SortedRows> {
        self.sorter.into_stream_merger_iter().map(SortedRows).map_err(no_scratch)
    }
}

impl SortedRows {
    pub fn next(&mut self) -> Result<Option<(Option<Stamp>, Row)>> {
        let Some((_, bytes)) = self.0.next().map_err(no_scratch)? else { return Ok(None) };
        Ok(Some(bincode::serde::decode_from_slice(bytes, standard()).map_err(no_scratch)?.0))
    }
}
