//! `ws check`.

use std::path::{Path, PathBuf};

use clap::Args;
use worldscript::{CompileOptions, Finding, Result, Script, message};

use crate::Status;
use crate::console::{Console, OutputFormat};
use crate::options::Compiling;

#[derive(Args)]
pub struct Check {
    /// .ws sources
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Also show firing points, loops, and what each phrase was bound to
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
        if self.format == OutputFormat::Json {
            return Ok(compilation.image.is_some());
        }
        let warnings = compilation.diagnostics.len();
        let loaded = script.load_compiled(compilation, &options)?;
        let (name, fields, rules) = (&script.name, loaded.program.fields.len(), loaded.program.rule_count());
        console.aside(loaded.warnings.get(console.language));
        console.aside_line(&message!(
            "{name}: no errors (fields: {fields}, rules: {rules}, warnings: {warnings})",
            "{name}：没有错误（{fields} 个字段，{rules} 条规则，{warnings} 个警告）"
        ));
        Ok(true)
    }
}
