//! What rules, deviations and constraints made of a field's goal.

use foldhash::HashSet;
use worldscript_bytecode::{Direction, FieldId, Timing, decimal};
use worldscript_stdlib::{Level, Setting};

use super::{Contribution, Fate, Inquiry, MOST, Merge, Named, Restraint};
use crate::flag;
use crate::key::{Key, OfField, OfRule, Probe, Queued};
use crate::lower::{SIGNED, grip_base};
use crate::survey::Deed;

/// A contribution, before it is put into words.
struct Push {
    deed: Deed,
    direction: Option<Direction>,
    instances: u32,
    strength: f64,
    weighted: f64,
}

impl Inquiry<'_> {
    pub(super) fn merge(&self, field: FieldId, links: &[Named]) -> Option<Merge> {
        let (world, program) = (self.world, self.world.program());
        let deeds: Vec<_> = world.blueprint.survey.deeds(world.program(), field).collect();
        if deeds.is_empty() && links.is_empty() {
            return None;
        }
        let (mut pushes, mut idle) = (Vec::new(), Vec::new());
        for deed in deeds {
            let earlier = pushes.len();
            pushes.extend(self.pushes(field, deed));
            idle.extend((pushes.len() == earlier).then_some(deed.rule));
        }
        pushes.sort_by(|a, b| b.weighted.abs().total_cmp(&a.weighted.abs()));

        let restraints = [Direction::Up, Direction::Down].map(|worse| self.restraint(field, worse));
        let is_urgent = |push: &Push| world.blueprint.survey.is_urgent(program, push.deed);
        let any_urgent = pushes.iter().any(is_urgent);
        let fate = |push: &Push| match push.direction.and_then(|direction| restraints[direction as usize].as_ref()) {
            _ if any_urgent && !is_urgent(push) => Fate::Outranked,
            Some((Level::Highest, _)) => Fate::Dropped,
            Some((Level::High, _)) => Fate::Weakened,
            _ => Fate::Counted,
        };
        let contribution = |push: &Push| {
            let words = self.words(push.deed.rule);
            Contribution {
                rule: program.rule_name(push.deed.rule).to_string(),
                words: words.modification(push.deed.modification(words.row().shape).0),
                instances: push.instances,
                strength: decimal(push.strength as f32),
                amount: decimal((push.weighted / push.strength) as f32),
                fate: fate(push),
            }
        };

        let probe = |probe| world.get(Key::Field(field, OfField::Probe(probe)), self.instance);
        let [value, goal] = [Key::value(field), Key::goal(field)].map(|key| world.get(key, self.instance));
        let (scale, pull) = (program.scale(field), probe(Probe::Pull));
        let net =
            pushes.iter().any(|push| matches!(fate(push), Fate::Counted | Fate::Weakened)).then(|| probe(Probe::Net));
        let mut listed: HashSet<_> = pushes.iter().map(|push| push.deed.rule).collect();
        let idle_rules = idle.iter().copied().filter(|&rule| listed.insert(rule));
        Some(Merge {
            contributions: pushes.iter().take(MOST).map(contribution).collect(),
            contributing: pushes.len(),
            idle: idle.len(),
            idle_rules: idle_rules.take(MOST).map(|rule| program.rule_name(rule).to_string()).collect(),
            sums: program.field(field).sums,
            opposed: world.live.machine.raised(flag::OPPOSED).any(|raised| raised == (field.0, self.instance)),
            net: net.map(decimal),
            clamped: net.is_some_and(|net| !(scale.low..=scale.high).contains(&(value + net))),
            pull: decimal(pull),
            broke_through: probe(Probe::BreaksThrough) > 0.0,
            next: self.step(field, value, goal),
            restraints: restraints.into_iter().flatten().map(|(_, restraint)| restraint).collect(),
        })
    }

    /// The rises, the falls and the rest that one modification brings to this Tick's merge.
    fn pushes(&self, field: FieldId, deed: Deed) -> impl Iterator<Item = Push> {
        let (world, words) = (self.world, self.words(deed.rule));
        let (row, least) = (words.row(), SIGNED * world.program().scale(field).span());
        let (modification, otherwise) = deed.modification(row.shape);
        let mut pushes = [Some(Direction::Up), Some(Direction::Down), None].map(|direction| Push {
            deed,
            direction,
            instances: 0,
            strength: 0.0,
            weighted: 0.0,
        });
        for member in self.members(&row, world.program().scope(field), modification.target.instance) {
            let due = |part| world.get(Key::Rule(deed.rule, OfRule::Due(deed.action, part)), member);
            let is_delayed = matches!(modification.timing, Timing::Delayed { .. });
            let strength =
                if is_delayed { due(Queued::Strength) } else { world.get(Key::strength(deed.rule, otherwise), member) };
            if strength > 0.0 {
                let amount = if is_delayed { due(Queued::Amount) } else { self.asked(&words, deed, member) };
                let push = &mut pushes[if amount.abs() < least { 2 } else { usize::from(amount < 0.0) }];
                push.instances += 1;
                push.strength += f64::from(strength);
                push.weighted += f64::from(strength) * f64::from(amount);
            }
        }
        pushes.into_iter().filter(|push| push.instances > 0)
    }

    /// The deviation whose grip won.
    fn restraint(&self, field: FieldId, worse: Direction) -> Option<(Level, Restraint)> {
        let (world, program) = (self.world, self.world.program());
        let grip = self.get(Key::Field(field, OfField::Probe(Probe::Grip(worse)))).filter(|&grip| grip > 0.0)?;
        let restraints = world.blueprint.survey.restraints.get(field.index()).iter();
        let deed = restraints.filter(|restraint| restraint.worse == worse).find_map(|restraint| {
            let (Deed { rule, action }, row) = (restraint.deed, program.rule(restraint.deed.rule));
            let mut members = self.members(&row, program.scope(field), restraint.instance);
            members.find(|&member| world.get(Key::Rule(rule, OfRule::Grip(action)), member) == grip)?;
            restraint.deed.restraining(row.shape).find(|deed| {
                let (recording, _) = deed.recording(row.shape);
                grip_base(recording.level, recording.priority) == grip - grip % 2.0
            })
        })?;
        let row = program.rule(deed.rule);
        let ((recording, _), intensity) = (deed.recording(row.shape), grip % 2.0);
        let left = 1.0 - world.patches().setting(Setting::Sensitivity) as f32 * intensity;
        let restraint = Restraint {
            deviation: program.deviation_name(row.id(recording.deviation)).into(),
            level: recording.level.english(),
            intensity: decimal(intensity),
            rises: worse == Direction::Up,
            factor: if recording.level == Level::Highest { 0.0 } else { decimal(left) },
        };
        Some((recording.level, restraint))
    }
}
