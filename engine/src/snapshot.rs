//! Saves a world, goes on from what was saved, and swaps the program of a running one.

use std::path::Path;
use std::sync::Arc;

use worldscript_bytecode::{Envelope, FileError, Limit, Limits, Program};
use worldscript_grammar::{Message, message};
use worldscript_vm::{self as vm, CarryError};

use crate::files::read_within;
use crate::{Difference, Error, ErrorKind, Result, World, WorldOptions};

/// A copy of a world between two Ticks. Another thread can store it, explain it or prepare a reload from it.
pub struct Capture(pub(crate) vm::Capture);

/// A saved world that has been read and checked. It holds everything but the program.
pub struct Snapshot(vm::Snapshot);

/// A new program, ready to take over a world. After that it holds the old world, whose memory dropping it frees.
pub struct Reload {
    vm: vm::Reload,
    difference: Difference,
}

impl World {
    /// Takes no longer than copying the world's numbers.
    pub fn capture(&self) -> Capture {
        Capture(self.vm.capture())
    }

    /// The same, into the memory of an earlier capture.
    pub fn recapture(&self, capture: &mut Capture) {
        self.vm.recapture(&mut capture.0);
    }

    /// The bytes of a snapshot file.
    pub fn snapshot(&self) -> Vec<u8> {
        self.capture().into_bytes()
    }

    /// The same in less memory.
    pub fn into_snapshot(self) -> Vec<u8> {
        Capture(self.vm.into_capture()).into_bytes()
    }

    /// Goes on from a snapshot, with its seed and its instances. The program may have changed since, but without
    /// `allow_drop` not so that anything is [lost](Difference::losses).
    pub fn restore(
        program: Arc<Program>,
        options: WorldOptions,
        snapshot: &Snapshot,
        allow_drop: bool,
    ) -> Result<(Self, Difference)> {
        let (world, changes) = vm::World::restore(program, options, &snapshot.0, allow_drop)?;
        Ok((world.into(), changes.into()))
    }

    /// Swaps a new program in. It takes over the world as it is now, however long ago the capture was taken. With an
    /// error nothing has changed. [`Probe`](crate::Probe)s and ids of the old program are void afterwards.
    pub fn reload(&mut self, reload: &mut Reload, allow_drop: bool) -> Result<Difference> {
        let old = self.program().clone();
        let changes = self.vm.reload(&mut reload.vm, allow_drop)?;
        self.forget_ids_of(&old);
        Ok(changes.into())
    }
}

impl Capture {
    /// The number of finished Ticks.
    pub fn tick(&self) -> u64 {
        self.0.tick()
    }

    pub fn program(&self) -> &Arc<Program> {
        self.0.program()
    }

    /// See [`vm::Capture::release_ids`].
    pub fn release_ids(&mut self) {
        self.0.release_ids();
    }

    /// The bytes of a snapshot file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.snapshot().to_bytes()
    }

    /// The same in less memory.
    pub fn into_bytes(self) -> Vec<u8> {
        let snapshot = self.0.snapshot();
        drop(self);
        snapshot.to_bytes()
    }

    /// A world of its own that goes on from here, in this program or in another.
    pub fn fork(&self, program: Arc<Program>, options: WorldOptions) -> Result<World> {
        Ok(vm::World::restore(program, options, &self.0.snapshot(), true)?.0.into())
    }

    /// Does all the costly work of [`World::reload`].
    pub fn prepare_reload(&self, program: Arc<Program>, options: WorldOptions) -> Result<Reload> {
        let (vm, changes) = self.0.prepare_reload(program, options)?;
        Ok(Reload { vm, difference: changes.into() })
    }
}

impl Reload {
    /// What the reload would have done to the world as it was captured.
    pub fn difference(&self) -> &Difference {
        &self.difference
    }

    pub(crate) fn retired(&self) -> &vm::World {
        self.vm.retired()
    }
}

impl Snapshot {
    pub const ENVELOPE: Envelope = vm::Snapshot::ENVELOPE;

    pub fn from_bytes(bytes: &[u8], limits: &Limits) -> Result<Self> {
        vm::Snapshot::from_bytes(bytes, limits).map(Self).map_err(|error| {
            let kind = if let FileError::TooLarge { .. } = error { ErrorKind::Limit } else { ErrorKind::Snapshot };
            Error::new(kind, Message { english: error.to_string(), chinese: error.chinese() })
        })
    }

    pub fn read(path: &Path, limits: &Limits) -> Result<Self> {
        let bytes = read_within(path, limits, |_| Limit::SnapshotBytes)?;
        Self::from_bytes(&bytes, limits).map_err(|error| error.at(path.display()))
    }

    /// The number of Ticks that had run.
    pub fn tick(&self) -> u64 {
        self.0.tick()
    }

    pub fn seed(&self) -> u64 {
        self.0.seed()
    }
}

impl From<CarryError> for Error {
    fn from(error: CarryError) -> Self {
        match error {
            CarryError::Load(error) => error.into(),
            CarryError::Loss(losses) => Difference::from(losses).refusal(),
            CarryError::Stale => Self::new(
                ErrorKind::Snapshot,
                message!(
                    "this reload has been used, or was prepared for another world; prepare it again",
                    "此次重载已被使用，或是为另一个世界准备的；请重新准备"
                ),
            ),
        }
    }
}
