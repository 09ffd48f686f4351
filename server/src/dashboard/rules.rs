//! Rules, with what they did on the last Tick and the numbers that they have now.

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::Extension;
use axum::extract::State;
use serde::{Deserialize, Serialize};
use tokio::task::block_in_place;
use worldscript::bytecode::{PatchTable, RuleId, RuleSlot, Slot};
use worldscript::vm::{self, Activity};
use worldscript::{Directory, Error, ErrorKind, Program, message, shorten};

use super::search::Search;
use super::{Paging, Window};
use crate::driver::Driver;
use crate::precondition::{Described, describe};
use crate::routes::Query;
use crate::server::{Outcome, Server};

/// In a list. A generated condition can be megabytes long.
const LONGEST_CONDITION: usize = 240;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Listing {
    #[serde(default)]
    filter: String,
    #[serde(default)]
    only: Only,
    #[serde(default)]
    offset: usize,
    limit: Option<usize>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Only {
    #[default]
    All,
    Firing,
    Patched,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Named {
    name: String,
}

#[derive(Serialize)]
pub struct Page {
    tick: u64,
    rules: Vec<Summary>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize)]
pub struct Detail {
    tick: u64,
    version: u64,
    #[serde(flatten)]
    summary: Summary,
    text: String,
    params: Vec<Described>,
}

#[derive(Serialize)]
struct Summary {
    name: String,
    condition: String,
    threshold: f64,
    enabled: bool,
    patched: bool,
    #[serde(flatten)]
    activity: Activity,
}

/// What the Tick thread hands over, to be put into words elsewhere.
struct RuleSample {
    tick: u64,
    version: u64,
    program: Arc<Program>,
    patches: PatchTable,
}

pub async fn list(
    State(server): State<Server>,
    Extension(search): Extension<Arc<Search>>,
    Query(Listing { filter, only, offset, limit }): Query<Listing>,
) -> Outcome<Page> {
    let window = Window::new(offset, limit)?;
    let find = |directory: &Directory| Ok((search.find(directory.program(), &filter), only, window));
    let read = |driver: &mut Driver, (found, only, window): (Arc<[RuleId]>, Only, Window)| {
        let world = driver.served().world.vm();
        let (page, paging) = match only.marks(world) {
            Some(marks) => window.cut(found.iter().filter(|rule| marks[rule.index()])),
            None => window.cut(found.iter()),
        };
        let page: Vec<_> = page.into_iter().map(|&rule| (rule, world.activity(rule))).collect();
        (RuleSample::of(driver), page, paging)
    };
    Ok(server.act_by_name(find, read).await?.map(|(sample, page, paging)| {
        let rules =
            block_in_place(|| page.into_iter().map(|(rule, activity)| sample.summary(rule, activity)).collect());
        Page { tick: sample.tick, rules, paging }
    }))
}

pub async fn one(State(server): State<Server>, Query(Named { name }): Query<Named>) -> Outcome<Detail> {
    let find = |directory: &Directory| {
        let fault = || message!("the program has no rule of that name", "程序里没有叫这个名字的规则");
        Ok(directory.program().find_rule(&name).ok_or_else(|| Error::new(ErrorKind::Name, fault()))?)
    };
    let read = |driver: &mut Driver, rule| (RuleSample::of(driver), rule, driver.served().world.vm().activity(rule));
    Ok(server.act_by_name(find, read).await?.map(|(sample, rule, activity)| {
        let RuleSample { tick, version, ref program, ref patches } = sample;
        block_in_place(|| Detail {
            tick,
            version,
            summary: sample.summary(rule, activity),
            text: program.rule_words(rule, patches).rule(),
            params: describe(program, patches, parameters(program, rule).chain(slots(program, rule))),
        })
    }))
}

fn slots(program: &Program, rule: RuleId) -> impl Iterator<Item = Slot> {
    program.rule(rule).shape.slots().map(move |slot| Slot::Rule(rule, slot))
}

/// Those that the rule reads.
fn parameters(program: &Program, rule: RuleId) -> impl Iterator<Item = Slot> {
    BTreeSet::from_iter(program.rule(rule).parameters().map(Slot::Parameter)).into_iter()
}

impl Only {
    /// By rule, whether it is listed.
    fn marks(self, world: &vm::World) -> Option<Vec<bool>> {
        let mut marks = vec![false; world.program().rule_count() as usize];
        let mut mark = |rule: RuleId| marks[rule.index()] = true;
        match self {
            Self::All => return None,
            Self::Firing => world.fired_rules(mark),
            Self::Patched => world.patches().iter().for_each(|(slot, _)| {
                if let Slot::Rule(rule, _) = slot {
                    mark(rule);
                }
            }),
        }
        Some(marks)
    }
}

impl RuleSample {
    fn of(driver: &Driver) -> Self {
        let (world, version) = (driver.served().world.vm(), driver.served().metadata.version);
        Self { tick: world.tick(), version, program: world.program().clone(), patches: world.patches().clone() }
    }

    fn summary(&self, rule: RuleId, activity: Activity) -> Summary {
        let Self { program, patches, .. } = self;
        let words = program.rule_words(rule, patches);
        Summary {
            name: program.rule_name(rule).to_string(),
            condition: shorten(&words.condition(), LONGEST_CONDITION),
            threshold: words.threshold(),
            enabled: patches.value(program, Slot::Rule(rule, RuleSlot::Enabled)) != 0.0,
            patched: slots(program, rule).any(|slot| patches.get(slot).is_some()),
            activity,
        }
    }
}
