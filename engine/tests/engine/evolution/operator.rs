//! Patches, freezing and changes of membership, in the middle of a trial.

use worldscript::vm::{Outcome::*, Reason};
use worldscript::{Evidence, Readings};

use super::{Lab, RISING};

fn rates(lab: &Lab) -> (f64, f64) {
    let Evidence::Rates { with, without, .. } = lab.entries(Adopted).next().unwrap().1.evidence[0] else { panic!() };
    (with, without)
}

#[test]
fn a_patch_of_another_number_reaches_the_twin() {
    let mut lab = Lab::new(&format!("{RISING}参数 坏 = 1\nWhen 坏 > 0.5: 偏差[故障]\n"));
    lab.until(10).patch("坏", 0.0).until(11);
    assert_eq!(rates(&lab), (0.0625, 0.0625));
}

#[test]
fn a_change_of_membership_reaches_the_twin() {
    let roads = "中域 State 路 ×2 [堵 = 0]\n微域 State 车 ×2 属于 路 [速 = 0.5]\nWhen 全部(路.堵 > 0.5, 车.速 > 0): 偏差[受阻]\n";
    let mut lab = Lab::new(&format!("{RISING}{roads}"));
    let cars = lab.world.program().find_state("车").unwrap();
    lab.feed("路[0].堵", 1.0).until(10);
    lab.world.apply(&Readings { moves: vec![(cars, 0, 1)], ..Readings::default() }).unwrap();
    assert_eq!(rates(lab.until(11)), (0.03125, 0.03125));
}

#[test]
fn a_patch_of_the_number_on_trial_ends_the_trial() {
    for tick in [10, 13] {
        let mut lab = Lab::new(RISING);
        assert_eq!(lab.until(tick).patch("线", 0.2).until(19).read("线"), 0.2);
        assert_eq!(lab.reasons(Abandoned), [(tick + 1, Reason::Patched)]);
        assert_eq!(lab.until(21).read("线"), 0.25);
    }
}

#[test]
fn a_refused_patch_leaves_the_trial_alone() {
    let mut lab = Lab::new(RISING);
    lab.until(10).world.patch(&[("线", 7.0)]).unwrap_err();
    assert_eq!(lab.until(11).read("线"), 0.55);
}

#[test]
fn no_alarm_undoes_what_the_operator_has_set() {
    let mut lab = Lab::new(&format!("{RISING}When 时间.当前Tick > 3: 偏差[故障] 等级=中\n"));
    lab.until(17).patch("线", 0.9).until(30);
    assert_eq!((lab.ticks(Paused), lab.ticks(RolledBack), lab.read("线")), (vec![18], vec![], 0.9));
}

#[test]
fn a_freeze_abandons_the_candidate_and_lasts_until_it_is_lifted() {
    let mut lab = Lab::new(RISING);
    lab.until(10).world.freeze_evolution(true);
    assert!(lab.until(45).world.is_evolution_frozen());
    lab.world.freeze_evolution(false);
    lab.until(55);
    assert_eq!((lab.reasons(Abandoned), lab.ticks(Adopted)), (vec![(11, Reason::Frozen)], vec![51]));
}
