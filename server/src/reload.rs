//! Compiles a new program away from the Tick thread, and asks it to swap.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::OwnedMutexGuard;
use tokio::task::block_in_place;
use worldscript::vm::ChangeKind::{PatchDropped, PatchMoved, PatchReplaced};
use worldscript::{Difference, Error, Program, ProgramFile, Result};

use crate::config::Config;
use crate::driver::{Alarm, Applied, Prepared};
use crate::fault::Fault;
use crate::log;
use crate::record::{Author, Change, Intent, Launch, Record, digest};
use crate::served::prepare_reload;
use crate::server::{Outcome, Server};

/// The changes that an answer or the audit lists.
const MOST_LISTED: usize = 200;
/// A watched file is read once it has stayed the same for this long.
const SETTLING: Duration = Duration::from_millis(250);

/// The program's file, as it was at one moment.
pub struct ProgramText {
    pub file: ProgramFile,
    /// It covers what the file imports.
    pub digest: String,
    imports: Vec<PathBuf>,
}

#[derive(Clone, Copy, Default)]
pub struct Terms {
    pub dry_run: bool,
    pub allow_drop: bool,
    pub base_version: Option<u64>,
}

impl ProgramText {
    pub fn read(config: &Config) -> Result<Self> {
        let file = ProgramFile::read(&config.program, &config.compile.limits)?;
        let (digest, imports) = match &file {
            ProgramFile::Source(script) => {
                let (imports, texts): (_, Vec<_>) = script.imports(&config.compile.limits).into_iter().unzip();
                let all = texts.iter().flatten().fold(script.text.clone(), |all, text| all + "\0" + text);
                (digest(all.as_bytes()), imports)
            }
            ProgramFile::Image { bytes, .. } => (digest(bytes), Vec::new()),
        };
        Ok(Self { file, digest, imports })
    }
}

pub fn summary(difference: &Difference) -> Value {
    let (changes, losses, text) = (&difference.changes, || difference.losses(), difference.list());
    let patches = changes.iter().filter(|change| matches!(change.kind, PatchReplaced | PatchMoved | PatchDropped));
    json!({
        "patches": patches.take(MOST_LISTED).collect::<Vec<_>>(),
        "changes": changes[..changes.len().min(MOST_LISTED)],
        "text": text.english,
        "text_zh": text.chinese,
        "change_count": changes.len(),
        "losses": losses().take(MOST_LISTED).collect::<Vec<_>>(),
        "loss_count": losses().count(),
    })
}

impl Server {
    pub async fn take_turn(&self) -> OwnedMutexGuard<()> {
        self.reloading.clone().lock_owned().await
    }

    pub async fn prepare(&self, program: Arc<Program>, turn: OwnedMutexGuard<()>) -> Result<Prepared, Fault> {
        let capture = self.ask(|served| served.world.capture()).await?.value;
        let reload = block_in_place(move || prepare_reload(&capture, program, self.config.world_options()))?;
        Ok(Prepared { reload, _turn: turn })
    }

    pub async fn reload(
        &self,
        file: ProgramFile,
        terms: Terms,
        by: Author,
        turn: OwnedMutexGuard<()>,
    ) -> Outcome<Applied> {
        let Terms { dry_run, allow_drop, base_version } = terms;
        let options = worldscript::CompileOptions { colored: false, ..self.config.compile.clone() };
        let loaded = block_in_place(|| file.load(&options))?;
        let prepared = self.prepare(loaded.program.clone(), turn).await?;
        let difference = prepared.reload.difference();
        let answer = if dry_run {
            let mut details = summary(difference);
            details["dry_run"] = true.into();
            self.ask(|served| Applied { version: served.metadata.version, tick: served.world.tick(), details }).await
        } else {
            if !allow_drop && let Err(error) = difference.check() {
                return Err(Fault::from(error).with(summary(difference)));
            }
            let stored = self.is_durable().then(|| block_in_place(|| self.folder.save_program(&loaded.program)));
            let program = stored.and_then(Result::ok).ok_or_else(Fault::not_durable)?;
            let intent = Intent::new(Change::Reload { program, allow_drop }, by, base_version);
            let answer = self.request(|driver, reply| driver.propose(intent, Some(prepared), reply)).await;
            answer.inspect(|answer| log::info("reloaded", json!({"version": answer.value.version})))
        };
        let mut answer = answer?;
        if !loaded.warnings.english.is_empty() {
            answer.value.details["warnings"] = loaded.warnings.english.into();
            answer.value.details["warnings_zh"] = loaded.warnings.chinese.into();
        }
        Ok(answer)
    }

    /// A refusal leaves the old program running, and raises an alarm.
    pub async fn reload_file(&self, by: &str, only_if_changed: bool) {
        if let Err(fault) = self.try_reload_file(by, only_if_changed).await {
            self.raise_alarm(Alarm::ReloadRefused, None, fault.message);
        }
    }

    async fn try_reload_file(&self, by: &str, only_if_changed: bool) -> Result<(), Fault> {
        let turn = self.take_turn().await;
        let ProgramText { file, digest, .. } = block_in_place(|| ProgramText::read(&self.config))?;
        let launch = self.ask(|served| served.metadata.launch.clone()).await?.value;
        if only_if_changed && launch.file == digest {
            self.end_alarm(Alarm::ReloadRefused, None);
            return Ok(());
        }
        let terms = Terms { allow_drop: self.config.allow_drop, ..Terms::default() };
        self.reload(file, terms, Author::named(by), turn).await?;
        self.note_launch(Launch { file: digest, ..launch }).await
    }

    pub async fn note_launch(&self, launch: Launch) -> Result<(), Fault> {
        self.act(|driver| driver.record(Record::Launch(launch)).map_err(Error::into)).await.map(drop)
    }

    /// Polls, which works on every file system and with editors that save by renaming.
    pub async fn watch_file(self) {
        let look = |file: &PathBuf| fs::metadata(file).ok().map(|file| (file.len(), file.modified().ok()));
        let look_at_all =
            |imports: &[PathBuf]| Some((look(&self.config.program)?, Vec::from_iter(imports.iter().map(look))));
        let (mut handled, mut last, mut imports) = (None, look_at_all(&[]), Vec::new());
        loop {
            tokio::time::sleep(SETTLING).await;
            let now = look_at_all(&imports);
            if now == last && now != handled && now.is_some() {
                let known = imports.clone();
                imports = block_in_place(|| ProgramText::read(&self.config)).map_or(imports, |text| text.imports);
                // A file that is newly imported has yet to be seen to settle.
                if imports == known {
                    handled.clone_from(&now);
                    self.reload_file("--watch-file", true).await;
                }
            }
            last = now;
        }
    }
}
