use worldscript_bytecode::{PatchError, PatchTable, Program, RuleId, RuleSlot, Slot};

use crate::{BREWERY, program};

struct Patched {
    program: Program,
    table: PatchTable,
}

impl Patched {
    fn brewery() -> Self {
        Self { program: program(BREWERY), table: PatchTable::default() }
    }

    fn apply(&mut self, entries: &[(&str, f64)]) -> Result<(), PatchError> {
        let entries: Vec<_> = entries.iter().map(|&(key, value)| (self.program.slot(key).unwrap(), value)).collect();
        self.table.apply(&self.program, &entries)
    }

    fn value(&self, key: &str) -> f64 {
        self.table.value(&self.program, self.program.slot(key).unwrap())
    }

    /// As the VM will hold them.
    fn three(&self, key: &str) -> [f32; 3] {
        [1, 2, 3].map(|nth| self.value(&format!("{key}[{nth}]")) as f32)
    }
}

#[test]
fn every_slot_is_found_by_both_of_its_keys() {
    let program = program(BREWERY);
    let slots: Vec<_> = program.slots().collect();
    assert!(slots.is_sorted_by(|a, b| a < b));
    for slot in slots {
        assert_eq!(program.slot(&program.key(slot)), Ok(slot));
        assert_eq!(program.slot(&program.english_key(slot)), Ok(slot));
    }
    assert_eq!(program.slot("降温．ＷＥＩＧＨＴ【2】"), program.slot("降温.权重[2]"));
    assert_eq!(program.slot("均温.系数"), Ok(program.slot("车间.均温.coefficient[1]").unwrap()));
}

#[test]
fn unpatched_values_bounds_and_spans_are_the_sources() {
    let it = Patched::brewery();
    for (key, value, bounds, span) in [
        ("降温.阈值", 0.7, 0.0..=1.0, 1.0),
        ("节能.阈值", 0.6, 0.0..=1.0, 1.0),
        ("降温.权重[2]", 0.3, 0.0..=1.0, 1.0),
        ("降温.常数[1]", 24.0, 0.0..=40.0, 40.0),
        ("降温.常数[3]", 0.8, 0.0..=1.0, 1.0),
        ("节能.常数[2]", 0.25, -1e30..=1e30, 1.0),
        ("巡检.常数[1]", 20_000_001.0, -1e30..=1e30, 1.0),
        ("降温.参考范围[1]", 0.0, 0.0..=1e30, 40.0),
        ("节能.参考范围[2]", 0.2, 0.0..=1e30, 1.0),
        ("巡检.参考范围[1]", 0.0, 0.0..=1e30, 1.0),
        ("降温.幅度[2]", 2.0, 0.0..=1e30, 40.0),
        ("降温.幅度[3]", 0.5, 0.0..=1.0, 1.0),
        ("节能.幅度[2]", 0.2, 0.0..=1.0, 1.0),
        ("节能.幅度[3]", 1.1, 1.0..=1e30, 1.0),
        ("降温.持续", 2.0, 1.0..=16_777_216.0, 1.0),
        ("降温.启用", 1.0, 0.0..=1.0, 1.0),
        ("罐.温度.Δmax", 0.1, 1e-9..=1.0, 1.0),
        ("口碑.系数[3]", 1.0 / 3.0, 0.0..=1.0, 1.0),
        ("罐.酸度.系数[1]", 0.1, 0.0..=1e30, 1.0),
        ("酸线", 0.4, 0.1..=0.7, 1.0),
        ("tick-seconds", 1.0, 1e-9..=1e9, 1.0),
    ] {
        let slot = it.program.slot(key).unwrap();
        assert_eq!((it.value(key), it.program.bounds(slot), it.program.span(slot)), (value, bounds, span), "{key}");
    }
}

#[test]
fn a_rule_follows_a_setting_only_while_it_has_no_number_of_its_own() {
    let mut it = Patched::brewery();
    it.apply(&[("涌现阈值", 0.4), ("reference", 0.1), ("巡检.阈值", 0.9)]).unwrap();
    let values =
        ["节能.阈值", "降温.阈值", "巡检.阈值", "降温.参考范围[1]", "节能.参考范围[1]"].map(|key| it.value(key));
    assert_eq!(values, [0.4, 0.7, 0.9, 0.0, 0.1]);
    it.table.reset(&it.program, it.program.slot("巡检.阈值").unwrap());
    assert_eq!(it.value("巡检.阈值"), 0.4);
}

#[test]
fn both_ends_of_every_slot_are_allowed() {
    let Patched { program, table } = Patched::brewery();
    for slot in program.slots() {
        let bounds = program.bounds(slot);
        for (end, outward) in [(*bounds.start(), -1.0), (*bounds.end(), 1.0)] {
            table.check(&program, &[(slot, end)]).unwrap();
            let beyond = end + outward * (end.abs() * 1e-6).max(1e-35);
            assert!(matches!(table.check(&program, &[(slot, beyond)]), Err(PatchError::OutOfBounds { .. })));
        }
    }
}

#[test]
fn one_bad_entry_refuses_the_whole_patch() {
    let mut it = Patched::brewery();
    for (bad, message) in [
        (&[("降温.常数[1]", 41.0)][..], "`降温.constant[1]` cannot be 41: it must be from 0 to 40"),
        (&[("酸线", f64::NAN)], "cannot be NaN"),
        (&[("降温.启用", 0.5)], "whole number"),
        (&[("shadow-ticks", 2.5)], "whole number"),
        (&[("降温.权重[1]", 0.7), ("降温.权重[2]", 0.7)], "add up to 1.4"),
        (&[("降温.权重[1]", 0.0), ("降温.权重[2]", 0.0), ("降温.权重[3]", 0.0)], "add up to 0"),
    ] {
        let error = it.apply(&[&[("节能.阈值", 0.5), ("口碑.系数[1]", 0.5)], bad].concat()).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
        assert_eq!(it.table, PatchTable::default());
    }
    assert!(it.table.apply(&it.program, &[(Slot::Rule(RuleId(99), RuleSlot::Weight(0)), 0.5)]).is_err());
}

#[test]
fn weights_go_on_adding_up_to_one() {
    let mut it = Patched::brewery();
    for (patch, weights) in [
        (&[("降温.权重[1]", 0.75)][..], [0.75, 0.15, 0.1]),
        (&[("降温.权重[3]", 0.9), ("降温.权重[1]", 0.2), ("降温.权重[3]", 0.3)], [0.2, 0.5, 0.3]),
        (&[("降温.权重[2]", 1.0)], [0.0, 1.0, 0.0]),
        (&[("降温.权重[2]", 0.5)], [0.25, 0.5, 0.25]),
        (&[("降温.权重[1]", 1.0), ("降温.权重[2]", 0.5), ("降温.权重[3]", 0.5)], [0.5, 0.25, 0.25]),
    ] {
        it.apply(patch).unwrap();
        assert_eq!((it.three("降温.权重"), it.table.len()), (weights, 3));
    }
    it.apply(&[("口碑.系数[2]", 0.6)]).unwrap();
    assert_eq!(it.three("口碑.系数"), [0.2, 0.6, 0.2]);
}

#[test]
fn a_table_is_rebuilt_exactly_from_its_entries_or_by_cloning() {
    let mut it = Patched::brewery();
    it.apply(&[("口碑.系数[2]", 0.123), ("Δmax", 0.2), ("降温.权重[1]", 0.31), ("酸线", 0.7)]).unwrap();
    let mut copy = PatchTable::default();
    copy.apply(&it.program, &it.table.iter().collect::<Vec<_>>()).unwrap();
    assert_eq!(copy, it.table);
    copy.clone_from(&PatchTable::default());
    assert_eq!(copy, PatchTable::default());
    copy.clone_from(&it.table);
    assert_eq!(copy, it.table);
}

#[test]
fn an_unknown_key_gets_its_cause_and_the_nearest_key() {
    let program = program(BREWERY);
    for (key, message) in [
        ("降湿.阈值", "no rule is named `降湿`; did you mean `降温.阈值`?"),
        ("降温.threshhold", "did you mean `降温.threshold`?"),
        ("降温.阀值", "did you mean `降温.阈值`?"),
        ("降温.权重[4]", "`降温` has no such number; did you mean `降温.权重["),
        ("降温.权重[0]", "indexes count from 1; did you mean `降温.权重[1]`?"),
        ("降温.权重", "needs an index; did you mean `降温.权重[1]`?"),
        ("降温", "did you mean `降温.阈值`?"),
        ("节能.持续", "only where the source gives it"),
        ("常开.幅度[1]", "has no such number"),
        ("罐.温渡.Δmax", "no field is named `罐.温渡`; did you mean `罐.温度.Δmax`?"),
        ("进.Δmax", "several fields are named `进`"),
        ("epsilon-mx", "did you mean `epsilon-max`?"),
        ("降温.权重[x]", "a key looks like"),
    ] {
        let error = program.slot(key).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn each_number_of_a_row_knows_its_slot() {
    let Patched { program, table } = Patched::brewery();
    for rule in (0..program.rule_count()).map(RuleId) {
        let row = program.rule(rule);
        for (slot, number) in row.shape.number_slots().into_iter().zip(row.numbers.iter()) {
            if let Some(slot) = slot {
                assert_eq!(table.value(&program, Slot::Rule(rule, slot)), number);
            }
        }
    }
    assert_eq!(table.value(&program, program.slot("巡检.常数[1]").unwrap()), 20_000_001.0);
}
