//! Runs a source's `//!` expectations.

use worldscript_bytecode::{PatchTable, Program, Readable, RuleId};
use worldscript_compiler::Compilation;
use worldscript_grammar::{Message, Severity, message};
use worldscript_stdlib::{Automatic, fold};
use worldscript_vm::{DeviationRecord, Notice};

use crate::event::deviation_name;
use crate::expectation::{Directive, Expected, Step, directives};
use crate::files::confine;
use crate::script::draw;
use crate::{
    CompileOptions, Error, ErrorKind, Format, Patch, Probe, Result, Script, Source, TimelineKind, World, WorldOptions,
    read_edges,
};

#[derive(Clone, Debug, Default)]
pub struct TestReport {
    pub cases: u32,
    pub expectations: u32,
    pub failures: Vec<Failure>,
    /// The rules that fired in no case.
    pub unfired: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub line: u32,
    /// Empty for lines above the first `case`.
    pub case: String,
    pub message: Message,
}

#[derive(Default)]
struct Case {
    line: u32,
    name: String,
    expectations: u32,
    diagnostics: Vec<(u32, Severity, String)>,
    /// Line, Tick and step.
    steps: Vec<(u32, u64, Step)>,
}

impl TestReport {
    fn fail(&mut self, case: &Case, line: u32, message: Message) {
        self.failures.push(Failure { line, case: case.name.clone(), message });
    }
}

impl Script {
    /// Runs each case in a fresh world. It is an error if the source does not compile and no line expects that.
    pub fn test(&self, options: &CompileOptions) -> Result<TestReport> {
        let mut report = TestReport::default();
        let (mut cases, edges) = read_cases(&self.text, &mut report);
        let compilation = self.compile(options);
        for case in &cases {
            for (line, severity, text) in &case.diagnostics {
                if let Some(fault) = self.check_diagnostic(&compilation, *severity, text) {
                    report.fail(case, *line, fault);
                }
            }
        }
        let expects_error =
            cases.iter().flat_map(|case| &case.diagnostics).any(|&(_, kind, _)| kind == Severity::Error);
        cases.retain(|case| !case.steps.is_empty());
        if expects_error && cases.is_empty() {
            return Ok(report);
        }
        let program = self.load_compiled(compilation, options)?.program;
        let open =
            |(state, file): (_, String)| Ok((state, Source::file(&confine(self.folder.as_deref(), file.as_ref())?)?));
        let CompileOptions { allow_rule_evolution, limits, .. } = *options;
        let edges =
            read_edges(&program, edges.into_iter().map(open).collect::<Result<_>>()?, &Format::default(), &limits)?;
        let options = WorldOptions { edges, allow_rule_evolution, limits, ..WorldOptions::default() };
        let mut fired = vec![cases.is_empty(); program.rule_count() as usize];
        if !cases.is_empty() {
            let fresh = World::new(program.clone(), options.clone())?;
            for case in &mut cases {
                case.steps.sort_by_key(|&(_, tick, _)| tick);
                run_case(fresh.vm().duplicate(&options).into(), case, &mut fired, &mut report)?;
            }
        }
        let unfired = (0..).zip(fired).filter(|(_, fired)| !fired);
        report.unfired = unfired.map(|(rule, _)| describe_rule(&program, RuleId(rule))).collect();
        report.failures.sort_by_key(|failure| failure.line);
        Ok(report)
    }

    fn check_diagnostic(&self, compilation: &Compilation, severity: Severity, text: &str) -> Option<Message> {
        let found: Vec<_> =
            compilation.diagnostics.iter().filter(|found| found.severity == severity).cloned().collect();
        let Message { english, chinese } = draw(&found, &self.files(compilation), false);
        if found.is_empty() {
            Some(message!("the compiler reported nothing of that kind", "编译器没有报告这类问题"))
        } else if severity == Severity::Warning && compilation.image.is_none() {
            Some(message!("expected a warning, but compiling failed", "预期是警告，但编译失败"))
        } else if !english.contains(text) && !chinese.contains(text) {
            Some(message!("the compiler did not mention `{text}`:\n{english}", "编译器没有提到 `{text}`：\n{chinese}"))
        } else {
            None
        }
    }
}

/// With its condition, since a rule that the source leaves unnamed has a name that tells nothing.
fn describe_rule(program: &Program, rule: RuleId) -> String {
    format!("{} ({})", program.rule_name(rule), program.rule_words(rule, &PatchTable::default()).condition())
}

/// With them come the tables of edges, which all cases share.
fn read_cases(source: &str, report: &mut TestReport) -> (Vec<Case>, Vec<(String, String)>) {
    let (mut cases, mut case, mut edges) = (Vec::new(), Case::default(), Vec::new());
    for (line, directive) in directives(source) {
        match directive {
            Ok(Directive::Case(name)) => {
                cases.push(std::mem::replace(&mut case, Case { line, name, ..Case::default() }))
            }
            Ok(Directive::Diagnostic(severity, text)) => {
                case.expectations += 1;
                case.diagnostics.push((line, severity, text));
            }
            Ok(Directive::Edges(state, file)) => edges.push((state, file)),
            Ok(Directive::At(tick, step)) => {
                case.expectations += u32::from(matches!(step, Step::Value(..) | Step::Stream { .. }));
                case.steps.push((line, tick, step));
            }
            Err(fault) => report.fail(&case, line, fault),
        }
    }
    cases.push(case);
    cases.retain(|case| case.line > 0 || case.expectations > 0 || !case.steps.is_empty());
    for case in &cases {
        report.cases += 1;
        report.expectations += case.expectations;
        if case.expectations == 0 {
            report.fail(case, case.line.max(1), message!("this case expects nothing", "此用例没有任何预期"));
        }
    }
    (cases, edges)
}

fn run_case(mut world: World, case: &Case, fired: &mut [bool], report: &mut TestReport) -> Result<()> {
    world.check_time()?;
    let mut step = |world: &mut World| {
        world.step();
        world.vm().fired_rules(|rule| fired[rule.index()] = true);
    };
    for steps in case.steps.chunk_by(|one, other| one.1 == other.1) {
        let tick = steps[0].1;
        while world.tick() + 1 < tick {
            step(&mut world);
        }
        let mut note =
            |line, outcome: Result<()>| outcome.unwrap_or_else(|error| report.fail(case, line, error.message));
        for (line, _, step) in steps {
            match step {
                Step::Input(field, value) => note(*line, world.feed(&[(field, *value)])),
                Step::Scenario(name) => note(*line, world.select_scenario(name)),
                Step::Patch(key, value) => note(*line, world.patch(&Patch::from([(key.clone(), *value)]))),
                _ => {}
            }
        }
        step(&mut world);
        steps.iter().for_each(|(line, _, step)| note(*line, check(&world, step)));
    }
    Ok(())
}

fn check(world: &World, step: &Step) -> Result<()> {
    let tick = world.tick();
    let fault = match step {
        Step::Value(name, expected) => {
            let (probe, show) =
                (world.probe(name)?, |value: f64| if value.is_nan() { "none".into() } else { value.to_string() });
            let (found, exact) = (world.value(&probe), world.raw_value(&probe));
            let wanted = match *expected {
                Expected::None if found.is_nan() => return Ok(()),
                Expected::None => f64::NAN,
                Expected::Near { value, tolerance } => {
                    let tolerance = tolerance.unwrap_or_else(|| default_tolerance(world.program(), &probe, value));
                    // The difference of two decimals is rarely exact in binary.
                    let is_near = |found: f64| (found - value).abs() <= tolerance * (1.0 + 1e-9);
                    if is_near(found) || is_near(exact) {
                        return Ok(());
                    }
                    value
                }
            };
            let (found, wanted) = (show(found), show(wanted));
            message!(
                "on Tick {tick}, {name} is {found}, not {wanted}",
                "Tick {tick}：{name} 是 {found}，而不是 {wanted}"
            )
        }
        Step::Stream { kind, name, .. } if !is_known(world.program(), *kind, name) => {
            message!("nothing in the program gives `{name}`; check its spelling", "程序中没有 `{name}`；请检查拼写")
        }
        Step::Stream { kind, name, present } => match (is_in_stream(world, *kind, name), present) {
            (true, false) => message!("on Tick {tick}, {name} appeared", "Tick {tick}：出现了 {name}"),
            (false, true) => message!("on Tick {tick}, {name} did not appear", "Tick {tick}：没有出现 {name}"),
            _ => return Ok(()),
        },
        Step::Input(..) | Step::Scenario(_) | Step::Patch(..) => return Ok(()),
    };
    Err(Error::new(ErrorKind::Program, fault))
}

fn default_tolerance(program: &Program, probe: &Probe, expected: f64) -> f64 {
    let span = if let Readable::Field(field, _) = probe.readable { program.scale(field).span() } else { None };
    1e-4 * expected.abs().max(span.map_or(1.0, |span| span.min(1.0)))
}

/// A misspelt name would make every `no` line pass.
fn is_known(program: &Program, kind: TimelineKind, name: &str) -> bool {
    match kind {
        TimelineKind::Event => program.find_event(name).is_some(),
        TimelineKind::Mark => program.texts.joined.contains(name),
        TimelineKind::Deviation | TimelineKind::Alarm => {
            program.find_deviation(name).is_some() || Automatic::from_name(name).is_some()
        }
    }
}

fn is_in_stream(world: &World, kind: TimelineKind, name: &str) -> bool {
    let (program, automatic) = (world.program(), Automatic::from_name(name).map(Automatic::chinese));
    let (event, name, mut seen) = (program.find_event(name), fold(name), false);
    let is_named = |found: &str| fold(found) == name || automatic == Some(found);
    world.vm().some_notices(
        |_| 1,
        |notice| {
            seen |= match (notice, kind) {
                (Notice::Event { event: found, .. }, TimelineKind::Event) => event == Some(found),
                (Notice::Mark { text, .. }, TimelineKind::Mark) => is_named(program.text(text)),
                (Notice::Deviation(DeviationRecord { name, .. }), TimelineKind::Deviation)
                | (Notice::Alarm { deviation: name, standing: true, .. }, TimelineKind::Alarm) => {
                    is_named(deviation_name(program, name))
                }
                _ => false,
            };
        },
    );
    seen
}
