//! Why a rule fires or not, and why a field moves: by name, as data and as one screen of text.

mod field;
mod rule;
mod screen;

use std::ops::Deref;

use serde::Serialize;
use worldscript_bytecode::{Action, Instances, NameError, Program, RuleId, split_instance};
use worldscript_grammar::{Language, message};
use worldscript_vm::{self as vm, Subject, explain::Account};

use self::screen::TextPage;
use crate::quoting::{excerpt, listed, translated};
use crate::{Capture, Error, ErrorKind, Result, World};

/// One Tick of one rule or field. [`vm::explain`] has its parts.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Explanation(vm::explain::Explanation);

impl Deref for Explanation {
    type Target = vm::explain::Explanation;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl Explanation {
    pub fn to_text(&self, language: Language) -> String {
        let mut screen = TextPage::new(language, self.precision);
        match &self.account {
            Account::Rule(account) => screen.rule(self, account),
            Account::Field(account) => screen.field(self, account),
        }
        screen.finish()
    }
}

impl World {
    /// Explains the next Tick, with the readings and patches given so far, and leaves the world as it is.
    ///
    /// The name is a rule's (`加热`, `超速[17]`), a field's (`环境.温度`, `单车[3].车速`), or that of an event which one
    /// rule raises. It takes about as long as loading the program.
    pub fn explain(&self, name: &str) -> Result<Explanation> {
        self.capture().explain(name)
    }

    /// Whether [`explain`](Self::explain) knows this name, without its cost.
    pub fn check_explainable(&self, name: &str) -> Result<()> {
        find(self.program(), self.instances(), name).map(drop)
    }
}

impl Capture {
    /// As [`World::explain`].
    pub fn explain(&self, name: &str) -> Result<Explanation> {
        let (subject, row) = find(self.program(), self.0.instances(), name)?;
        Ok(Explanation(self.0.explain(subject, row)?))
    }
}

/// What a name means, and the row of the instance in its brackets.
fn find(program: &Program, instances: &Instances, name: &str) -> Result<(Subject, Option<u32>)> {
    let (bare, instance) = split_instance(name);
    let bare = bare.trim();
    let subject = program.find_rule(bare).map(Subject::Rule).or_else(|| program.find_field(bare).map(Subject::Field));
    let subject = subject.map_or_else(|| only_rule_behind(program, instances, bare).map(Subject::Rule), Ok)?;
    let members = instances.of(subject.scope(program));
    let row = instance.map(|text| members.find(text).ok_or_else(|| NameError::no_instance(name, members)));
    if members.count == 0 {
        return Err(NameError::no_instance(name, members).into());
    }
    Ok((subject, row.transpose()?))
}

/// For the name of an event or a deviation.
fn only_rule_behind(program: &Program, instances: &Instances, name: &str) -> Result<RuleId> {
    let (event, deviation) = (program.find_event(name), program.find_deviation(name));
    let is_behind = |&rule: &RuleId| {
        let row = program.rule(rule);
        row.shape.all_actions().any(|(action, _)| match action {
            Action::Emerge { event: at, .. } => event == Some(row.id(*at)),
            Action::Record(recording) => deviation == Some(row.id(recording.deviation)),
            _ => false,
        })
    };
    let (rules, shown): (Vec<_>, _) =
        ((0..program.rule_count()).map(RuleId).filter(is_behind).collect(), excerpt(name));
    let fault = match (&rules[..], program.nearest_rule(name), program.resolve(name, instances)) {
        (&[rule], ..) => return Ok(rule),
        ([_, ..], ..) => {
            let rules = listed(rules.iter().map(|&rule| program.rule_name(rule)));
            message!(
                "`{shown}` comes from several rules; name one of {rules}",
                "`{shown}` 来自多条规则；请指定其中之一：{rules}"
            )
        }
        (_, _, Ok(_)) => message!("`{shown}` is neither a rule nor a field", "`{shown}` 既不是规则也不是字段"),
        (_, Some(rule), _) => {
            let rule = program.rule_name(rule);
            message!(
                "no rule or field is named `{shown}`; did you mean `{rule}`?",
                "没有名为 `{shown}` 的规则或字段；是否指 `{rule}`？"
            )
        }
        (_, None, Err(error)) => return Err(error.into()),
    };
    Err(Error::new(ErrorKind::Name, translated(fault)))
}
