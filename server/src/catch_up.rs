//! What a start does before the first Tick.

use std::collections::HashMap;

use tokio::task::block_in_place;

use worldscript::is_compiled_in;

use crate::driver::Driver;
use crate::fault::Fault;
use crate::record::{Author, Change, Edits, Intent, Launch};
use crate::server::Server;

/// Lands what the last run had promised, and then what has changed on the command line. Gives the Tick.
pub async fn catch_up(server: &Server, intents: Vec<(u64, Intent)>, is_new: bool) -> Result<u64, Fault> {
    server.tell(Driver::begin);
    for (id, mut intent) in intents {
        let mut prepared = None;
        if let Change::Reload { program, allow_drop } = &mut intent.change {
            // Its losses were judged before it was stored.
            *allow_drop = true;
            let program = block_in_place(|| server.folder.load_program(program, &server.config.compile.limits))?;
            prepared = Some(server.prepare(program, server.take_turn().await).await?);
        }
        // One that is refused now was refused then, or was never answered.
        let _ = server.request(move |driver, reply| driver.land(id, &intent, prepared, reply)).await;
    }
    if !is_new {
        server.reload_file("restart", true).await;
        apply_changed_settings(server).await?;
    }
    server.config.records.check(&server.directory())?;
    server.follow_tables(is_new).await?;
    let start = server.act(|driver| {
        driver.follow_options()?;
        driver.end_inherited_alarms();
        driver.start_ticking();
        Ok(driver.served().world.tick())
    });
    Ok(start.await?.value)
}

async fn apply_changed_settings(server: &Server) -> Result<(), Fault> {
    let (set, last) = (&server.config.set, server.ask(|served| served.metadata.launch.clone()).await?.value);
    let directory = server.directory();
    let by_slot = |patch: &[(String, f64)]| -> HashMap<_, _> {
        patch.iter().filter_map(|(key, value)| Some((directory.program().find_slot(key)?, *value))).collect()
    };
    let (old, new) = (by_slot(&last.set), by_slot(set));
    let slot = |key: &str| directory.program().find_slot(key);
    let withdrawn = last.set.iter().filter(|(key, _)| slot(key).is_some_and(|slot| !new.contains_key(&slot)));
    let changed = set
        .iter()
        .filter(|(key, value)| !is_compiled_in(directory.program(), key, *value))
        .filter(|entry| slot(&entry.0).map_or(!last.set.contains(entry), |slot| old.get(&slot) != new.get(&slot)));
    let edits: Edits = withdrawn
        .map(|(key, _)| (key.clone(), None))
        .chain(changed.map(|(key, value)| (key.clone(), Some(*value))))
        .collect();
    if edits.is_empty() {
        return Ok(());
    }
    let changed = edits.clone();
    server.act(move |driver| driver.retime_for(&changed)).await?;
    let intent = Intent::new(Change::Patch { edits, reverts: None }, Author::named("--set"), None);
    server.request(|driver, reply| driver.propose(intent, None, reply)).await?;
    server.note_launch(Launch { set: set.clone(), ..last }).await
}
