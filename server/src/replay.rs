//! Runs a data folder's history again. It only reads, so a server may be using the folder.

use std::collections::VecDeque;
use std::path::Path;

use worldscript::{Error, ErrorKind, Result, Snapshot, World, WorldOptions, message};

use crate::record::{Checkpoint, ENGINE, Record};
use crate::served::{Served, prepare_reload};
use crate::store::{Database, Folder, damaged};

pub struct Replay {
    folder: Folder,
    database: Database,
    options: WorldOptions,
    served: Served,
    /// The checkpoints after the one that it started from.
    later: VecDeque<Checkpoint>,
    ahead: VecDeque<(u64, Record)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Tick,
    /// Ids and probes of the old program are void.
    Reload,
    /// What came after this Tick was not retained, and the world is now that of the next snapshot.
    Gap {
        after: u64,
    },
}

impl Replay {
    /// Starts from the last snapshot before this Tick, or else from the first that is retained.
    pub fn before(tick: u64, data: &Path, options: WorldOptions) -> Result<Self> {
        let folder = Folder::at(data);
        if !folder.store().exists() {
            let data = data.display();
            let fault = message!("{data} holds no server's data", "{data} 里没有服务器的数据");
            return Err(Error::new(ErrorKind::File, fault));
        }
        Self::open(Database::reader(&folder)?, folder, tick, options)
    }

    pub(crate) fn open(database: Database, folder: Folder, tick: u64, options: WorldOptions) -> Result<Self> {
        database.hold_still()?;
        let mut later = VecDeque::from(database.checkpoints()?);
        later.drain(..later.iter().rposition(|checkpoint| checkpoint.tick < tick).unwrap_or(0));
        let first = later.pop_front().ok_or_else(|| database.damaged("it lists no snapshot"))?;
        let served = restore(&folder, first, &options)?;
        Ok(Self { folder, database, options, served, later, ahead: VecDeque::new() })
    }

    pub fn world(&self) -> &World {
        &self.served.world
    }

    /// The version that wrote this part of the journal, if it is not this one. Its Ticks may have rounded differently.
    pub fn foreign_engine(&self) -> Option<&str> {
        Some(&*self.served.metadata.engine).filter(|&engine| engine != ENGINE)
    }

    /// Applies records up to the next that a reader has to know of. `None` at the end of the history.
    pub fn advance(&mut self) -> Result<Option<Step>> {
        loop {
            let last = self.served.metadata.sequence;
            if self.ahead.is_empty() {
                self.ahead = self.database.records_after(last)?.into();
            }
            let record = match self.ahead.pop_front() {
                Some((sequence, record)) if sequence == last + 1 => record,
                other => return self.cross_gap(other.is_some()),
            };
            let refused =
                |error| Error::at(error, format_args!("{}, record {}", self.folder.store().display(), last + 1));
            if let Record::Reload(program) = &record {
                let program = self.folder.load_program(program, &self.options.limits)?;
                let reload = prepare_reload(&self.served.world.capture(), program, self.options.clone());
                reload.and_then(|mut reload| self.served.world.reload(&mut reload, true)).map_err(refused)?;
            }
            self.served.apply(&record).map_err(refused)?;
            match record {
                Record::Tick => return Ok(Some(Step::Tick)),
                Record::Reload(_) => return Ok(Some(Step::Reload)),
                _ => {}
            }
        }
    }

    fn cross_gap(&mut self, has_more: bool) -> Result<Option<Step>> {
        let (last, after) = (self.served.metadata.sequence, self.served.world.tick());
        self.later.retain(|checkpoint| checkpoint.metadata.sequence > last);
        match self.later.pop_front() {
            Some(checkpoint) => self.served = restore(&self.folder, checkpoint, &self.options)?,
            None if has_more => return Err(self.database.damaged(format_args!("record {} is missing", last + 1))),
            None => return Ok(None),
        }
        self.ahead.clear();
        Ok(Some(Step::Gap { after }))
    }

    pub(crate) fn finish(mut self) -> Result<Served> {
        while self.advance()?.is_some() {}
        Ok(self.served)
    }
}

fn restore(folder: &Folder, checkpoint: Checkpoint, options: &WorldOptions) -> Result<Served> {
    let path = folder.snapshot_of(&checkpoint);
    let bytes = std::fs::read(&path).map_err(|error| damaged(&path, error))?;
    let snapshot = Snapshot::from_bytes(&bytes, &options.limits).map_err(|error| damaged(&path, error))?;
    if snapshot.tick() != checkpoint.tick {
        return Err(damaged(&path, format_args!("it holds Tick {}", snapshot.tick())));
    }
    let program = folder.load_program(&checkpoint.metadata.program, &options.limits)?;
    let restored = World::restore(program, options.clone(), &snapshot, false);
    Ok(Served::new(restored.map_err(|error| error.at(path.display()))?.0, checkpoint.metadata))
}
