//! Patches, reloads and rosters. Each is checked, stored as an intent, and landed only once that is on the disk.

use std::sync::Arc;

use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::OwnedMutexGuard;
use worldscript::bytecode::{PatchError, PatchTable, Slot};
use worldscript::{Error, Program, Reload, message};

use super::{Alarm, Driver, Reason, members};
use crate::fault::Fault;
use crate::precondition;
use crate::record::{Change, Edits, Intent, Record, Trigger};
use crate::server::{Answer, Reply};
use crate::store::Stream;

/// A reload that is ready to land, and keeps the next one waiting until it has.
pub struct Prepared {
    pub reload: Reload,
    pub _turn: OwnedMutexGuard<()>,
}

/// What a patch did to one slot.
#[derive(Serialize, Deserialize)]
pub struct Edit {
    pub key: String,
    pub from: f64,
    pub to: f64,
    /// If not, a revert lets it follow the source and the settings again.
    pub was_patched: bool,
    /// The audit of format version 1 has none.
    pub context: Option<String>,
}

#[derive(Serialize)]
pub struct Applied {
    pub version: u64,
    /// The last Tick that ran without it.
    pub tick: u64,
    #[serde(flatten)]
    pub details: Value,
}

impl Driver {
    /// Proposes a change, or only says what it would do.
    pub fn submit(&mut self, intent: Intent, dry_run: bool, reply: Reply<Applied>) {
        match &intent.change {
            Change::Patch { edits, .. } if dry_run => self.answer(reply, self.rehearse(&intent, edits)),
            Change::Roster(roster) if dry_run => {
                let mut details = self.check_roster(roster).map(|review| members::summary(&roster.state, &review));
                details.iter_mut().for_each(|details| details["dry_run"] = true.into());
                self.answer(reply, details.map(|details| self.landed(details)));
            }
            _ => self.propose(intent, None, reply),
        }
    }

    pub fn propose(&mut self, intent: Intent, prepared: Option<Prepared>, reply: Reply<Applied>) {
        if let Err(fault) = self.check(&intent) {
            return self.answer(reply, Err(fault));
        }
        self.last_intent += 1;
        let (id, intent, server) = (self.last_intent, Arc::new(intent), self.server.clone());
        self.transaction.intents.push((id, intent.clone()));
        self.transaction.then.push(Box::new(move |is_stored| match is_stored {
            true => server.tell(move |driver| driver.land(id, &intent, prepared, reply)),
            false => drop(reply.send(Err(Fault::not_durable()))),
        }));
    }

    /// Lands an intent that is on the disk, or refuses it if the world has moved on.
    pub fn land(&mut self, id: u64, intent: &Intent, mut prepared: Option<Prepared>, reply: Reply<Applied>) {
        self.transaction.settled.push(id);
        self.last_intent = self.last_intent.max(id);
        let details = self.check(intent).and_then(|()| match (&intent.change, &mut prepared) {
            (Change::Patch { edits, reverts }, _) => self.patch(intent, edits, *reverts),
            (Change::Reload { program, allow_drop }, Some(Prepared { reload, .. })) => {
                self.reload(intent, program, *allow_drop, reload)
            }
            (Change::Roster(roster), _) => {
                self.enrol(roster.clone(), &intent.by).map(|review| members::summary(&roster.state, &review))
            }
            (Change::Reload { .. }, None) => Err(Fault::stopping()),
        });
        let outcome = details.map(|details| self.landed(details));
        self.transaction.then.push(Box::new(move |_| {
            // If this commit failed, the intent still lands at a restart.
            let _ = reply.send(outcome.map(|value| Answer { value, durable: true }));
            // It holds the old world, which is too large to free between two Ticks.
            drop(prepared);
        }));
    }

    fn landed(&self, details: Value) -> Applied {
        Applied { version: self.served.metadata.version, tick: self.served.world.tick(), details }
    }

    fn check(&self, intent: &Intent) -> Result<(), Fault> {
        let version = self.served.metadata.version;
        if let Some(base) = intent.base_version.filter(|&base| base != version) {
            let fault = message!(
                "the change is based on version {base}, and the server is at version {version}",
                "这项更改基于版本 {base}，而服务器已是版本 {version}"
            );
            return Err(Fault::new(StatusCode::CONFLICT, "version_conflict", fault).with(json!({"version": version})));
        }
        if let Change::Patch { edits, .. } = &intent.change {
            let world = &self.served.world;
            precondition::check(world.program(), world.vm().patches(), &intent.expected)?;
            let set: Vec<_> =
                slots(world.program(), edits)?.into_iter().filter_map(|(slot, to)| Some((slot, to?))).collect();
            world.vm().patches().check(world.program(), &set).map_err(Error::from)?;
            if self.new_tick_length(edits).is_some() {
                return Err(Error::from(PatchError::TickLength).into());
            }
        }
        if let Change::Roster(roster) = &intent.change {
            self.check_roster(roster)?;
        }
        Ok(())
    }

    fn new_tick_length(&self, edits: &Edits) -> Option<f64> {
        let entries = slots(self.served.world.program(), edits).ok()?;
        let forgotten = Vec::from_iter(entries.iter().filter(|entry| entry.1.is_none()).map(|entry| entry.0));
        let set = Vec::from_iter(entries.iter().filter_map(|&(slot, to)| Some((slot, to?))));
        self.served.world.vm().new_tick_length(&forgotten, &set)
    }

    /// At a start, counts the program's durations again if these edits give its Tick another length.
    pub fn retime_for(&mut self, edits: &Edits) -> Result<(), Fault> {
        let Some(seconds) = self.new_tick_length(edits) else { return Ok(()) };
        self.record(Record::Retime(seconds))?;
        self.server.replace_directory(&self.served.world);
        self.edges.follow(&self.served.world);
        Ok(())
    }

    fn rehearse(&self, intent: &Intent, edits: &Edits) -> Result<Applied, Fault> {
        self.check(intent)?;
        let (program, mut table) = (self.served.world.program(), self.served.world.vm().patches().clone());
        let entries = slots(program, edits)?;
        let before = touched(program, &table, &entries);
        let set: Vec<_> = entries.iter().filter_map(|&(slot, to)| Some((slot, to?))).collect();
        entries.iter().filter(|(_, to)| to.is_none()).for_each(|&(slot, _)| table.reset(program, slot));
        table.apply(program, &set).map_err(Error::from)?;
        Ok(self.landed(json!({"dry_run": true, "changes": compare(program, &table, before)})))
    }

    fn patch(&mut self, intent: &Intent, edits: &Edits, reverts: Option<u64>) -> Result<Value, Fault> {
        let program = &self.served.world.program().clone();
        let before = touched(program, self.served.world.vm().patches(), &slots(program, edits)?);
        self.record(Record::Patch(edits.clone()))?;
        let (changes, version) =
            (compare(program, self.served.world.vm().patches(), before), self.served.metadata.version);
        let set: serde_json::Map<_, _> = changes.iter().map(|edit| (edit.key.clone(), edit.to.into())).collect();
        let keys: Vec<&String> = set.keys().collect();
        self.audit(
            "patch",
            &intent.by,
            json!({"version": version, "keys": keys, "changes": changes, "reverts": reverts}),
        );
        self.announce(Stream::Events, "patch", json!({"version": version, "set": set}));
        Ok(json!({"changes": changes}))
    }

    fn reload(
        &mut self,
        intent: &Intent,
        program: &str,
        allow_drop: bool,
        reload: &mut Reload,
    ) -> Result<Value, Fault> {
        let (capture, before) = (self.served.world.capture(), self.served.metadata.clone());
        // These go by the ids of the old program.
        self.report_backlog();
        self.history.close(&self.served.world);
        let difference = self.served.world.reload(reload, allow_drop)?;
        self.record(Record::Reload(program.to_owned()))?;
        let forgotten = std::mem::take(&mut self.last_tick);
        let retired = self.server.replace_directory(&self.served.world);
        self.transaction.then.push(Box::new(move |_| drop((retired, forgotten))));
        let (world, end) = (&self.served.world, (self.at(), Reason::Reloaded));
        self.edges.end_dropped(world, reload, |edge| self.incidents.take(&edge, world, end, &mut self.transaction));
        let was_thinned = self.edges.thinned() > 0;
        if was_thinned {
            self.announce_window();
        }
        self.edges.follow(&self.served.world);
        if was_thinned {
            self.reconcile_incidents(0);
        }
        self.newest = Default::default();
        // A field that the program no longer has is no longer watched or sent.
        let _ = self.follow_options();
        self.end_alarm(Alarm::ReloadRefused, None);

        let (folder, version) = (&self.server.folder, self.served.metadata.version);
        let mut details = crate::reload::summary(&difference);
        details["back"] = json!({
            "snapshot": folder.snapshot(capture.tick(), before.sequence).to_string_lossy(),
            "program": folder.program(&before.program).to_string_lossy(),
        });
        let mut entry = details.clone();
        (entry["version"], entry["from"], entry["to"]) = (json!(version), json!(before.program), json!(program));
        self.audit("reload", &intent.by, entry);
        self.announce(Stream::Events, "reload", json!({"version": version}));
        self.transaction.captures.push((capture, before, Trigger::Reload));
        Ok(details)
    }
}

fn slots(program: &Program, edits: &Edits) -> Result<Vec<(Slot, Option<f64>)>, Error> {
    edits.iter().map(|(key, to)| Ok((program.slot(key)?, *to))).collect()
}

/// Every slot that these change, with its value and whether that is a patch's.
fn touched(program: &Program, table: &PatchTable, entries: &[(Slot, Option<f64>)]) -> Vec<(Slot, f64, bool)> {
    let mut chains: Vec<Slot> = entries.iter().map(|(slot, _)| slot.weight(0).unwrap_or(*slot)).collect();
    chains.sort_unstable();
    chains.dedup();
    let slots = chains.into_iter().flat_map(|slot| program.tied(slot));
    slots.map(|slot| (slot, table.value(program, slot), table.get(slot).is_some())).collect()
}

fn compare(program: &Program, table: &PatchTable, before: Vec<(Slot, f64, bool)>) -> Vec<Edit> {
    let mut context = precondition::contexts(program);
    let edit = |(slot, from, was_patched)| Edit {
        key: program.spelled_key(slot),
        from,
        to: table.value(program, slot),
        was_patched,
        context: Some(context(slot)),
    };
    before.into_iter().map(edit).collect()
}
