//! `ws run` on a program that evolves.

use crate::Project;

const LEARNER: &str = "参数 线 = 0.5 [0, 0.6]\nEvolve 线 每10个Tick迭代:\n    修正 线 +0.05\n    沉淀 水线\n";
const HEIR: &str = "导入经验库 \"learnt.json\"\n参数 线 = 0.5\nEvolve 线 持续迭代:\n    使用经验 \"水线\"\n";

#[test]
fn experience_goes_from_one_run_to_another_program() {
    let project = Project::new();
    project.write("learner.ws", LEARNER);
    project.write("heir.ws", HEIR);
    assert_eq!(project.ws("run learner.ws -n 40 --export-experience learnt.json").status, 0);
    assert!(project.ws("run heir.ws -n 20 -w 线 -o -").out.trim_end().ends_with("20,0.6"));
    assert!(project.ws("run heir.ws -n 20 -w 线 -o - --freeze-evolution").out.trim_end().ends_with("20,0.5"));
}

#[test]
fn experience_is_not_exported_over_the_program() {
    let project = Project::new();
    project.write("learner.ws", LEARNER);
    assert_eq!(project.ws("run learner.ws -n 40 --export-experience learner.ws").status, 1);
    assert_eq!(project.text("learner.ws"), LEARNER);
}
