//! Hands on a table's rows with their instants, in the order of time.

use super::binding::Key;
use super::clock::Stamp;
use super::pace::rank;
use super::reader::Reader;
use super::sort::{Rank, RowSorter};
use super::survey::OrderCheck;
use crate::Result;

impl Reader {
    /// Whether several rows may share a Tick, so that their order is that of their times and not of their lines.
    pub(super) fn is_long(&self) -> bool {
        self.members.is_some() || !self.options.tag.is_empty()
    }

    /// Reads a file through once, for how it writes its times, and sorts its rows if they need it.
    pub(super) fn put_in_order(&mut self) -> Result<()> {
        let may_be_long = !self.table.has_header() && crate::names::populations(self.binder.program()).next().is_some();
        let has_order = self.has_times() || self.has_key(Key::Tick) || !self.table.has_header();
        if !self.table.can_rewind() || self.pace.period.is_none() && !((self.is_long() || may_be_long) && has_order) {
            return Ok(());
        }
        // Only in the hour that a zone repeats does it matter whose a time is.
        let is_zoned = self.options.timezone.is_some();
        let is_needed = |key| is_zoned || !matches!(key, Key::Id | Key::IdOf(_));
        self.table.select(|column| self.bindings[column].key.is_some_and(is_needed));
        let is_out_of_order = self.survey()?;
        self.rewind()?;
        if is_out_of_order {
            let (mut sorter, mut last) = (RowSorter::new(), Rank::default());
            while let Some(stamp) = self.read_in_turn()? {
                last = self.numbered().or(stamp.map(|stamp| rank(self.pace.period, stamp))).unwrap_or(last);
                sorter.push(last, stamp, &self.row)?;
            }
            self.sorted = Some(sorter.finish()?);
        }
        Ok(())
    }

    /// The rank of a row that its `tick` cell places.
    fn numbered(&self) -> Option<Rank> {
        self.keys.number.flatten().filter(|_| self.pace.period.is_none()).map(|number| [number, 0])
    }

    fn survey(&mut self) -> Result<bool> {
        let (period, mut numbers) = (self.pace.period, None::<OrderCheck>);
        while self.read_row()? {
            if period.is_none()
                && !self.row.is_blank()
                && !(self.is_long() && (self.has_times() || self.has_key(Key::Tick)))
            {
                return Ok(false);
            }
            let (keys, line) = (&self.keys, self.row.line);
            if let Some(rank) = self.numbered() {
                numbers.get_or_insert_default().observe(rank);
            } else if !keys.time().is_empty() && (!keys.repeats_time || self.survey.is_in_repeated_hour()) {
                let observed = self.survey.observe(keys.time(), line, || keys.series(), |stamp| rank(period, stamp));
                self.unless_carried(observed).map_err(|error| error.on_line(line))?;
            }
            if !self.survey.is_in_repeated_hour() {
                self.table.skip_repeats();
            }
        }
        let (clock, is_out_of_order) = self.unless_carried(self.survey.conclude(true))?.unzip();
        (self.clock, self.is_surveyed) = (clock, true);
        Ok(numbers.map(|order| order.is_broken).or(is_out_of_order) == Some(true))
    }

    /// Times that place no row are only carried along, and may be any text.
    fn unless_carried<T: Default>(&self, read: Result<T>) -> Result<T> {
        if self.pace.period.is_some() { read } else { Ok(read.unwrap_or_default()) }
    }

    fn rewind(&mut self) -> Result<()> {
        self.table.rewind(self.binder.search(&self.options.format, &|name| self.binder.wants(name)))?;
        self.table.select(|column| self.bindings[column].is_used());
        self.keys = Default::default();
        Ok(())
    }

    /// The next row, with its instant if it has one. `None` at the end.
    #[inline(always)]
    pub(super) fn next_row(&mut self) -> Result<Option<Option<Stamp>>> {
        let Some(sorted) = &mut self.sorted else { return self.read_in_turn() };
        let Some((stamp, row)) = sorted.next()? else { return Ok(None) };
        self.row = row;
        self.keys.take(&self.row, &self.bindings, self.members.as_ref().map(|members| members.state));
        Ok(Some(stamp))
    }

    #[inline(always)]
    fn read_in_turn(&mut self) -> Result<Option<Option<Stamp>>> {
        if !self.read_row()? {
            return Ok(None);
        }
        if self.has_times() && (!self.keys.repeats_time || self.is_in_repeated_hour()) {
            let read = self.read_time();
            self.stamp = self.unless_carried(read)?;
        }
        Ok(Some(self.stamp))
    }

    /// Then one time may stand for two instants.
    #[inline]
    pub(super) fn is_in_repeated_hour(&self) -> bool {
        self.clock.as_ref().is_some_and(|clock| clock.is_in_repeated_hour())
    }

    fn read_time(&mut self) -> Result<Option<Stamp>> {
        let (keys, line) = (&self.keys, self.row.line);
        if self.clock.is_none() && !self.is_surveyed && !keys.time().is_empty() {
            // A stream is judged by its first time, and so is text that is no time at all.
            self.is_surveyed = self.pace.period.is_none();
            self.survey.observe(keys.time(), line, || 0, |_| Rank::default()).map_err(|error| error.on_line(line))?;
            self.clock = self.survey.conclude(false)?.map(|(clock, _)| clock);
        }
        let Some(clock) = &mut self.clock else { return Ok(None) };
        clock.read(keys.time(), || keys.series()).map_err(|error| error.on_line(line))
    }

    /// The next row in the order of the file, with its columns bound and its keys taken.
    #[inline(always)]
    fn read_row(&mut self) -> Result<bool> {
        if !self.table.read(&mut self.row, &|column| self.binder.wants(column))? {
            return Ok(false);
        }
        let line = self.row.line;
        if self.bindings.len() < self.table.columns.names.len() {
            self.bind_new_columns().map_err(|error| error.on_line(line))?;
        }
        self.table.check_decoding(&self.row, |column| self.bindings[column].is_used())?;
        if !self.options.tag.is_empty() {
            self.follow_tag().map_err(|error| error.on_line(line))?;
        }
        if !self.keys_present.is_empty() {
            self.keys.take(&self.row, &self.bindings, self.members.as_ref().map(|members| members.state));
        }
        Ok(true)
    }
}
