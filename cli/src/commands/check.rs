//! `ws check`.

use std::path::{Path, PathBuf};

use clap::Args;
use indicatif::HumanBytes;
use worldscript::vm::Footprint;
use worldscript::{CompileOptions, Finding, Result, Script, message};
use worldscript_server::memory_to_serve;

use crate::Status;
use crate::console::{Console, OutputFormat};
use crate::options::Compiling;
use crate::options::limits::{footprint_if_wanted, wants_footprint};

#[derive(Args)]
pub struct Check {
    /// .ws sources
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Also show firing points, loops, what each phrase was bound to, and the work and memory of a Tick
    #[arg(short, long)]
    verbose: bool,
    /// With json, one array of diagnostics and notes on standard output
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
    #[command(flatten)]
    compiling: Compiling,
}

impl Check {
    pub fn execute(self, console: &Console) -> Result<Status> {
        let (mut status, mut findings) = (Status::Done, Vec::new());
        for file in &self.files {
            let passed = self.check(file, &mut findings, console).unwrap_or_else(|error| {
                console.error(&error);
                false
            });
            status = if passed { status } else { Status::Fault };
        }
        if self.format == OutputFormat::Json {
            console.print_json(&findings)?;
            return Ok(status);
        }
        let notes = findings.iter().filter(|finding| finding.code.is_none());
        let line =
            |Finding { file, line, column, message, .. }: &Finding| format!("{file}:{line}:{column}: {message}\n");
        console.print(notes.map(line).collect::<String>())?;
        Ok(status)
    }

    fn check(&self, file: &Path, findings: &mut Vec<Finding>, console: &Console) -> Result<bool> {
        let options = CompileOptions { verbose: self.verbose, ..self.compiling.options(console)? };
        let script = Script::read(file, &options.limits)?;
        let compilation = script.compile(&options);
        findings.extend(script.findings(&compilation, console.language));
        if self.format == OutputFormat::Json && !(compilation.image.is_some() && wants_footprint(&options)) {
            return Ok(compilation.image.is_some());
        }
        let warnings = compilation.diagnostics.len();
        let loaded = script.load_compiled(compilation, &options)?;
        let footprint = footprint_if_wanted(&script.name, &loaded.program, &options)?.filter(|_| self.verbose);
        findings.extend(footprint.map(|footprint| cost_note(&script.name, footprint, console)));
        if self.format == OutputFormat::Json {
            return Ok(true);
        }
        let (name, fields, rules) = (&script.name, loaded.program.fields.len(), loaded.program.rule_count());
        console.aside(loaded.warnings.get(console.language));
        console.aside_line(&message!(
            "{name}: no errors (fields: {fields}, rules: {rules}, warnings: {warnings})",
            "{name}：没有错误（{fields} 个字段，{rules} 条规则，{warnings} 个警告）"
        ));
        Ok(true)
    }
}

fn cost_note(file: &str, footprint: Footprint, console: &Console) -> Finding {
    let (work, bytes, rounded) = (footprint.work, footprint.bytes, HumanBytes(footprint.bytes));
    let [serving, reloading] = memory_to_serve(bytes).map(|bytes| bytes.div_ceil(1 << 20));
    let note = message!(
        "a Tick takes at most {work} units of work (--budget), and the world {bytes} bytes, or {rounded} (--memory-limit); a server about {serving} MiB, and {reloading} MiB while it reloads",
        "每个 Tick 最多 {work} 个工作单位（--budget），世界最多占用 {bytes} 字节，即 {rounded}（--memory-limit）；服务器约需 {serving} MiB，重载期间约需 {reloading} MiB"
    );
    let (file, message) = (file.to_owned(), note.get(console.language).to_owned());
    Finding { file, severity: "note", code: None, line: 1, column: 1, end_line: 1, end_column: 1, message, fix: None }
}
