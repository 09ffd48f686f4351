//! Where the bits of each kind of flag are, and what each is about.

use std::ops::Range;

use crate::bitset::WORD;
use crate::group::Group;
use crate::job::Use;
use crate::{Flag, Hierarchy, Packed, STRIP};

/// The words that are tested for any raised flag at once.
const BLOCK: usize = 32;
const BYTE: usize = u8::BITS as usize;

#[derive(Default)]
pub(crate) struct FlagIndex {
    kinds: Vec<Kind>,
    /// The bits that are lanes and not padding.
    lanes: Vec<u64>,
}

#[derive(Default)]
struct Kind {
    words: Range<usize>,
    columns: Vec<Column>,
    /// Those of open populations, which are read only as far as there are instances.
    open: Vec<OpenColumn>,
}

struct OpenColumn {
    population: u32,
    subject: u32,
    first_word: usize,
}

impl OpenColumn {
    fn raised<'a>(&self, bits: &'a [u64], hierarchy: &Hierarchy) -> impl Iterator<Item = u64> + use<'a> {
        let count = hierarchy.count(Some(self.population)) as usize;
        let words = bits[self.first_word..][..count.div_ceil(WORD)].iter().zip((0..).step_by(WORD));
        words.map(move |(&word, first)| u64::from_le(word) & u64::MAX >> (first + WORD).saturating_sub(count))
    }

    fn count(&self, bits: &[u64], hierarchy: &Hierarchy) -> u64 {
        self.raised(bits, hierarchy).map(|word| u64::from(word.count_ones())).sum()
    }
}

struct Column {
    first_bit: usize,
    /// Lane by lane, or one for all the instances of a population.
    subjects: Packed,
    /// Lane by lane, for unrolled populations.
    instances: Packed,
}

impl Column {
    /// The subject and instance of a bit.
    #[inline]
    fn about(&self, bit: usize) -> (u32, u32) {
        let lane = bit - self.first_bit;
        match (self.subjects.len(), self.instances.len()) {
            (1, _) => (self.subjects.get(0), lane as u32),
            (_, 0) => (self.subjects.get(lane), 0),
            _ => (self.subjects.get(lane), self.instances.get(lane)),
        }
    }
}

impl FlagIndex {
    /// Also returns the first byte of each flag argument, in the order of the groups.
    pub fn new(groups: &[Group], hierarchy: &Hierarchy) -> (Self, Vec<u32>) {
        let mut arguments = Vec::new();
        for group in groups {
            for (index, usage) in group.job.uses.iter().enumerate() {
                if let Use::Flag(flag) = usage {
                    arguments.push((usize::from(flag.0), arguments.len(), group, index));
                }
            }
        }
        arguments.sort_unstable_by_key(|&(kind, position, ..)| (kind, position));

        let (mut flags, mut bytes) = (Self::default(), vec![0; arguments.len()]);
        for of_kind in arguments.chunk_by(|a, b| a.0 == b.0) {
            let (first_word, mut columns) = (flags.lanes.len(), Vec::new());
            let mut first_bit = first_word * WORD;
            let (open, closed): (Vec<_>, Vec<_>) =
                of_kind.iter().partition(|it| hierarchy.is_open(it.2.job.population));
            for &(_, position, group, index) in closed {
                let lanes = group.lanes(hierarchy);
                flags.lanes.resize((first_bit + lanes).div_ceil(WORD), 0);
                let own = &mut bytemuck::cast_slice_mut::<_, u8>(&mut flags.lanes)[first_bit / BYTE..];
                own[..lanes / BYTE].fill(u8::MAX);
                if lanes % BYTE != 0 {
                    own[lanes / BYTE] = (1 << (lanes % BYTE)) - 1;
                }
                bytes[position] = (first_bit / BYTE).try_into().expect("the caller checks the footprint");
                let subjects = Packed::new(group.ids(index).iter().copied());
                columns.push(Column { first_bit, subjects, instances: group.packed_instances() });
                first_bit += lanes.next_multiple_of(STRIP);
            }
            let words = first_word..flags.lanes.len();
            let open = open.into_iter().map(|&(_, position, group, index): &(_, usize, &Group, _)| {
                let (first_word, population) = (flags.lanes.len(), group.job.population.expect("it is open"));
                flags.lanes.resize(first_word + group.lanes(hierarchy).div_ceil(WORD), 0);
                bytes[position] = (first_word * WORD / BYTE).try_into().expect("the caller checks the footprint");
                OpenColumn { population, subject: group.job.id(index), first_word }
            });
            let kind = Kind { words, columns, open: open.collect() };
            flags.kinds.resize_with(of_kind[0].0, Kind::default);
            flags.kinds.push(kind);
        }
        (flags, bytes)
    }

    pub fn has(&self, flag: Flag) -> bool {
        !self.words_of(flag).is_empty() || !self.open(flag).is_empty()
    }

    #[inline]
    fn open(&self, flag: Flag) -> &[OpenColumn] {
        self.kinds.get(usize::from(flag.0)).map_or(&[], |kind| &kind.open)
    }

    /// How many are raised in open populations, which [`count`](Self::count) and [`any`](Self::any) leave out.
    #[inline]
    pub fn count_open(&self, flag: Flag, bits: &[u64], hierarchy: &Hierarchy) -> u64 {
        self.open(flag).iter().map(|column| column.count(bits, hierarchy)).sum()
    }

    /// Gives instances of an open population the flags of others, or none.
    pub fn copy(&self, population: u32, moves: impl Iterator<Item = (Option<usize>, usize)> + Clone, bits: &mut [u64]) {
        for column in self.kinds.iter().flat_map(|kind| &kind.open).filter(|column| column.population == population) {
            let bytes = bytemuck::cast_slice_mut::<_, u8>(&mut bits[column.first_word..]);
            for (from, to) in moves.clone() {
                let bit = from.map_or(0, |from| bytes[from / BYTE] >> (from % BYTE) & 1);
                bytes[to / BYTE] = bytes[to / BYTE] & !(1 << (to % BYTE)) | bit << (to % BYTE);
            }
        }
    }

    /// Whether the flags of one kind are few long columns, as those of large populations are.
    #[inline]
    pub fn is_long(&self, flag: Flag) -> bool {
        self.kinds.get(usize::from(flag.0)).is_some_and(|kind| kind.words.len() >= 512 * kind.columns.len().max(4))
    }

    /// How many are raised in one of `parts` equal parts of each column of a kind that has some.
    pub fn count_part(&self, flag: Flag, bits: &[u64], part: usize, parts: usize) -> u64 {
        let Kind { words, columns, .. } = &self.kinds[usize::from(flag.0)];
        let starts = || columns.iter().map(|column| column.first_bit / WORD);
        let own = starts().zip(starts().skip(1).chain([words.end])).map(|(start, end)| {
            let own = start + (end - start) * part / parts..start + (end - start) * (part + 1) / parts;
            self.count_words(own, bits)
        });
        own.sum()
    }

    #[inline(always)]
    pub fn any(&self, flag: Flag, bits: &[u64]) -> bool {
        let words = self.words_of(flag);
        match words.len() {
            1 => bits[words.start] & self.lanes[words.start] != 0,
            ..BLOCK => self.raised(flag, bits).any(|word| word != 0),
            _ => count_blocks(&bits[words.clone()], &self.lanes[words], 1) > 0,
        }
    }

    #[inline(always)]
    pub fn count(&self, flag: Flag, bits: &[u64]) -> u64 {
        self.count_words(self.words_of(flag), bits)
    }

    #[inline(always)]
    fn count_words(&self, words: Range<usize>, bits: &[u64]) -> u64 {
        let (bits, lanes) = (&bits[words.clone()], &self.lanes[words]);
        match bits.len() {
            1 => (bits[0] & lanes[0]).count_ones().into(),
            _ => count_blocks(bits, lanes, u64::MAX),
        }
    }

    #[inline]
    fn words_of(&self, flag: Flag) -> Range<usize> {
        self.kinds.get(usize::from(flag.0)).map_or(0..0, |kind| kind.words.clone())
    }

    /// The bytes from the start of each column of one kind on, in populations that are not open.
    #[inline]
    pub fn columns<'a>(&'a self, flag: Flag, bits: &'a [u64]) -> impl Iterator<Item = &'a [u8]> {
        let columns = self.kinds.get(usize::from(flag.0)).into_iter().flat_map(|kind| &kind.columns);
        columns.map(|column| &bytemuck::cast_slice(bits)[column.first_bit / BYTE..])
    }

    pub fn words(&self) -> usize {
        self.lanes.len()
    }

    /// The words of one kind, without the bits that padding raised.
    #[inline]
    fn raised<'a>(&'a self, flag: Flag, bits: &'a [u64]) -> impl Iterator<Item = u64> + 'a {
        let words = self.words_of(flag);
        bits[words.clone()].iter().zip(&self.lanes[words]).map(|(bits, lanes)| u64::from_le(bits & lanes))
    }

    /// How many instances raised a flag about this subject, whose job must run over a population that is not unrolled.
    pub fn count_about(&self, flag: Flag, subject: u32, bits: &[u64], hierarchy: &Hierarchy) -> usize {
        if let Some(column) = self.open(flag).iter().find(|column| column.subject == subject) {
            return column.count(bits, hierarchy) as usize;
        }
        let Some(Kind { words, columns, .. }) = self.kinds.get(usize::from(flag.0)) else { return 0 };
        let ends = columns.iter().skip(1).map(|next| next.first_bit).chain([words.end * WORD]);
        let own = columns.iter().zip(ends).filter(|(it, _)| it.subjects.len() == 1 && it.subjects.get(0) == subject);
        let [bits, lanes] = [bits, &self.lanes].map(bytemuck::cast_slice::<_, u8>);
        let bytes = own.flat_map(|(column, end)| column.first_bit / BYTE..end / BYTE);
        bytes.map(|byte| (bits[byte] & lanes[byte]).count_ones() as usize).sum()
    }

    /// The subject and instance of each raised flag.
    pub fn list<'a>(
        &'a self,
        flag: Flag,
        bits: &'a [u64],
        hierarchy: &'a Hierarchy,
    ) -> impl Iterator<Item = (u32, u32)> + 'a {
        let mut column = 0;
        let closed = positions(self.raised(flag, bits)).map(move |position| {
            let Kind { words, columns, .. } = &self.kinds[usize::from(flag.0)];
            let bit = words.start * WORD + position;
            while columns.get(column + 1).is_some_and(|next| next.first_bit <= bit) {
                column += 1;
            }
            columns[column].about(bit)
        });
        let open = |it: &'a OpenColumn| positions(it.raised(bits, hierarchy)).map(|lane| (it.subject, lane as u32));
        closed.chain(self.open(flag).iter().flat_map(open))
    }

    /// As [`list`](Self::list), which leaves a column of instances after as many as `most` gives for its subject.
    pub fn list_some(
        &self,
        flag: Flag,
        (bits, hierarchy): (&[u64], &Hierarchy),
        mut most: impl FnMut(u32) -> usize,
        mut take: impl FnMut((u32, u32)),
    ) {
        let Some(Kind { words, columns, open }) = self.kinds.get(usize::from(flag.0)) else { return };
        let mut from = words.start * WORD;
        while let Some(bit) = self.next_raised(bits, from..words.end * WORD) {
            let at = columns.partition_point(|column| column.first_bit <= bit) - 1;
            from = columns.get(at + 1).map_or(words.end * WORD, |next| next.first_bit);
            let (mut last, mut left) = (None, 0);
            for bit in std::iter::successors(Some(bit), |bit| self.next_raised(bits, bit + 1..from)) {
                let (subject, instance) = columns[at].about(bit);
                left = if last.replace(subject) == Some(subject) { left } else { most(subject) };
                if left > 0 {
                    take((subject, instance));
                    left -= 1;
                } else if columns[at].subjects.len() == 1 {
                    break;
                }
            }
        }
        for column in open {
            let lanes = positions(column.raised(bits, hierarchy)).take(most(column.subject));
            lanes.for_each(|lane| take((column.subject, lane as u32)));
        }
    }

    #[inline]
    fn next_raised(&self, bits: &[u64], within: Range<usize>) -> Option<usize> {
        let words = within.start / WORD..within.end.div_ceil(WORD);
        let mut wanted = u64::MAX << (within.start % WORD);
        let mut raised = bits[words.clone()].iter().zip(&self.lanes[words.clone()]).zip(words);
        let first = raised.find_map(|((bits, lanes), word)| {
            let raised = u64::from_le(bits & lanes) & std::mem::replace(&mut wanted, u64::MAX);
            (raised != 0).then(|| word * WORD + raised.trailing_zeros() as usize)
        });
        first.filter(|&bit| bit < within.end)
    }
}

/// Most flags are rare, so most blocks need no counting. The count may stop at `enough`.
fn count_blocks(bits: &[u64], lanes: &[u64], enough: u64) -> u64 {
    let mut count = 0;
    for (bits, lanes) in bits.chunks(BLOCK).zip(lanes.chunks(BLOCK)) {
        if count < enough && bits.iter().fold(0, |all, word| all | word) != 0 {
            count += bits.iter().zip(lanes).map(|(bits, lanes)| u64::from((bits & lanes).count_ones())).sum::<u64>();
        }
    }
    count
}

/// The positions of the set bits, lowest first.
pub(crate) fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        position
    })
}

/// The same through many words.
pub fn positions(words: impl Iterator<Item = u64>) -> impl Iterator<Item = usize> {
    words.enumerate().flat_map(|(word, bits)| ones(bits).map(move |bit| word * WORD + bit))
}
