//! `ws test`.

use std::path::{Path, PathBuf};

use clap::Args;
use worldscript::{CompileOptions, Failure, Language, Message, Result, Script, TestReport, label, message};

use crate::Status;
use crate::console::Console;
use crate::files::sources;
use crate::options::Compiling;

/// The most unfired rules that are named for one file.
const MOST_UNFIRED: usize = 20;

#[derive(Args)]
pub struct Test {
    /// .ws sources, or folders to search for those with expectations
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    compiling: Compiling,
}

impl Test {
    pub fn execute(self, console: &Console) -> Result<Status> {
        let options = self.compiling.options(console)?;
        let (mut passed, mut failed) = (0, 0);
        for path in &self.paths {
            for file in sources(path)? {
                let outcome = test(&file, &options);
                if path.is_dir() && matches!(outcome, Ok(None)) {
                    continue;
                }
                let (lines, is_pass) = describe(&file, &outcome);
                lines.iter().try_for_each(|line| console.print_line(line))?;
                outcome.err().inspect(|error| console.error(error));
                *if is_pass { &mut passed } else { &mut failed } += 1;
            }
        }
        console.print_line(&message!("{passed} passed, {failed} failed", "{passed} 个通过，{failed} 个失败"))?;
        Ok(if failed == 0 && passed > 0 { Status::Done } else { Status::Fault })
    }
}

/// `None` for a source with no expectations.
fn test(file: &Path, options: &CompileOptions) -> Result<Option<TestReport>> {
    let report = Script::read(file, &options.limits)?.test(options)?;
    Ok((report.cases > 0 || !report.failures.is_empty()).then_some(report))
}

/// The lines to print, and whether the file passed.
fn describe(file: &Path, outcome: &Result<Option<TestReport>>) -> (Vec<Message>, bool) {
    let file = file.display();
    let Ok(Some(TestReport { cases, expectations, failures, unfired })) = outcome else {
        let empty = message!("FAIL  {file} has no `//! expect` lines", "失败  {file} 没有 `//! expect` 行");
        return (vec![if outcome.is_ok() { empty } else { message!("FAIL  {file}", "失败  {file}") }], false);
    };
    let mut lines = vec![match failures.len() {
        0 => message!(
            "ok    {file} (cases: {cases}, expectations: {expectations})",
            "通过  {file}（{cases} 个用例，{expectations} 项预期）"
        ),
        _ => message!("FAIL  {file}", "失败  {file}"),
    }];
    lines.extend(failures.iter().map(|Failure { line, case, message: Message { english, chinese } }| {
        let case = if case.is_empty() { String::new() } else { format!("[{case}] ") };
        message!("      {file}:{line}: {case}{english}", "      {file}:{line}：{case}{chinese}")
    }));
    let more = unfired.len().saturating_sub(MOST_UNFIRED);
    let named = unfired.iter().take(MOST_UNFIRED).map(|rule| (label(rule, Language::English), rule));
    lines.extend(named.map(|(english, rule)| message!("      no case fired {english}", "      没有用例触发 {rule}")));
    lines.extend((more > 0).then(|| message!("      nor {more} more rules", "      另有 {more} 条规则未触发")));
    (lines, failures.is_empty())
}
