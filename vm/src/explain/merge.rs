//! What rules, deviations and constraints made of a field's goal.

use foldhash::HashSet;
use worldscript_bytecode::{Direction, FieldId, Timing};

use super::{Contribution, Explainer, Fate, MOST, Merge, Named, Restraint};
use crate::analysis::ActionId;
use crate::flag;
use crate::key::{Key, OfRule, Probe, Queued};
use crate::lower::{LEAST_SIGNED, rank_base};

/// A contribution, before it is put into words.
struct Push {
    action: ActionId,
    direction: Option<Direction>,
    instances: u32,
    strength: f64,
    weighted: f64,
    /// The instance that brings the most, and how much.
    foremost: (u32, f64),
}

impl Explainer<'_> {
    pub(super) fn merge(&self, field: FieldId, links: &[Named]) -> Option<Merge> {
        let (world, program) = (self.world, self.world.program());
        let actions: Vec<_> = world.executable.analysis.actions(world.program(), field).collect();
        if actions.is_empty() && links.is_empty() {
            return None;
        }
        let (mut pushes, mut idle) = (Vec::new(), Vec::new());
        for action in actions {
            let earlier = pushes.len();
            pushes.extend(self.pushes(field, action));
            idle.extend((pushes.len() == earlier).then_some(action.rule));
        }
        pushes.sort_by(|a, b| b.weighted.abs().total_cmp(&a.weighted.abs()));

        let probe = |probe| self.probe(field, probe).unwrap_or(0.0);
        let factor = |push: &Push| self.probe(field, Probe::ContributionFactor(push.direction?));
        let fate = |push: &Push| match factor(push).unwrap_or(1.0) {
            _ if probe(Probe::Urgency) > 0.0 && !world.executable.analysis.is_urgent(program, push.action) => {
                Fate::Outranked
            }
            0.0 => Fate::Dropped,
            ..1.0 => Fate::Weakened,
            _ => Fate::Counted,
        };
        let contribution = |push: &Push| {
            let words = self.words(push.action.rule);
            Contribution {
                rule: program.rule_name(push.action.rule).to_string(),
                words: words.modification(push.action.modification(words.row().shape).0),
                instances: push.instances,
                instance: self.label(words.row().shape.scope, push.foremost.0),
                strength: self.tidy(push.strength),
                amount: self.tidy(push.weighted / push.strength),
                fate: fate(push),
            }
        };

        let [value, goal] = [Key::value(field), Key::goal(field)].map(|key| world.get(key, self.instance));
        let net = (probe(Probe::Strength) > 0.0).then(|| self.tidy(probe(Probe::Net)));
        let mut listed: HashSet<_> = pushes.iter().map(|push| push.action.rule).collect();
        let idle_rules = idle.iter().copied().filter(|&rule| listed.insert(rule)).take(MOST);
        let own = |rule| (program.rule(rule).shape.scope == program.scope(field)).then_some(self.instance);
        let idle_causes = Vec::from_iter(idle_rules.map(|rule| self.rule_cause(rule, own(rule))));
        Some(Merge {
            contributions: pushes.iter().take(MOST).map(contribution).collect(),
            contributing: pushes.len(),
            idle: idle.len(),
            idle_rules: idle_causes.iter().map(|cause| cause.name.clone()).collect(),
            idle_causes,
            sums: program.field(field).sums,
            opposed: world.live.machine.raised(flag::OPPOSED).any(|raised| raised == (field.0, self.instance)),
            net,
            clamped: net.is_some() && probe(Probe::IsWhole) == 0.0,
            pull: self.tidy(probe(Probe::Pull)),
            broke_through: probe(Probe::BreaksThrough) > 0.0,
            next: self.step(field, [value, goal, probe(Probe::NextValue)]),
            restraints: [Direction::Up, Direction::Down]
                .into_iter()
                .filter_map(|worse| self.restraint(field, worse))
                .collect(),
        })
    }

    /// The rises, the falls and the rest that one modification brings to this Tick's merge.
    fn pushes(&self, field: FieldId, action: ActionId) -> impl Iterator<Item = Push> {
        let (world, words) = (self.world, self.words(action.rule));
        let size = world.executable.analysis.traits.of(field).extent.size(world.get(Key::value(field), self.instance));
        let (row, least) = (words.row(), world.program().precision.round(LEAST_SIGNED * size));
        let (modification, otherwise) = action.modification(row.shape);
        let mut pushes = [Some(Direction::Up), Some(Direction::Down), None].map(|direction| Push {
            action,
            direction,
            instances: 0,
            strength: 0.0,
            weighted: 0.0,
            foremost: (0, -1.0),
        });
        for member in self.members(&row, world.program().scope(field), modification.target.instance) {
            let due = |part| world.get(Key::Rule(action.rule, OfRule::Due(action.index, part)), member);
            let is_delayed = matches!(modification.timing, Timing::Delayed { .. });
            let strength = if is_delayed {
                due(Queued::Strength)
            } else {
                world.get(Key::strength(action.rule, otherwise), member)
            };
            if strength > 0.0 {
                let amount = if is_delayed { due(Queued::Amount) } else { self.asked(&words, action, member) };
                let push = &mut pushes[if amount.abs() < least { 2 } else { usize::from(amount < 0.0) }];
                push.instances += 1;
                push.strength += strength;
                push.weighted += strength * amount;
                if (strength * amount).abs() > push.foremost.1 {
                    push.foremost = (member, (strength * amount).abs());
                }
            }
        }
        pushes.into_iter().filter(|push| push.instances > 0)
    }

    /// The deviation whose rank won.
    fn restraint(&self, field: FieldId, worse: Direction) -> Option<Restraint> {
        let (world, program) = (self.world, self.world.program());
        let rank = self.probe(field, Probe::Rank(worse)).filter(|&rank| rank > 0.0)?;
        let restraints = world.executable.analysis.restraints.get(field.index()).iter();
        let action = restraints.filter(|restraint| restraint.worse == worse).find_map(|restraint| {
            let (ActionId { rule, index }, row) = (restraint.action, program.rule(restraint.action.rule));
            let mut members = self.members(&row, program.scope(field), restraint.instance);
            members.find(|&member| world.get(Key::Rule(rule, OfRule::Rank(index)), member) == rank)?;
            restraint.action.restraining(row.shape).find(|action| {
                let (recording, _) = action.recording(row.shape);
                rank_base(recording.level, recording.priority) == rank - rank % 2.0
            })
        })?;
        let row = program.rule(action.rule);
        let ((recording, _), intensity) = (action.recording(row.shape), rank % 2.0);
        let factors = [Probe::ContributionFactor(worse), Probe::NetFactor(worse)].map(|probe| self.probe(field, probe));
        Some(Restraint {
            deviation: program.deviation_name(row.id(recording.deviation)).into(),
            level: recording.level.english(),
            intensity: self.tidy(intensity),
            rises: worse == Direction::Up,
            factor: self.tidy(factors.into_iter().flatten().product()),
        })
    }
}
