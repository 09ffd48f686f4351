//! `ws sweep`.

use crate::Project;

const HERD: &str = "State herd ×20 [energy = [0.1, 0.9]]\nWhen[tired] herd.energy < 0.5: raise herd.energy 0.01\n";

fn column(table: &str, name: &str) -> Vec<String> {
    let mut rows = table.lines().map(|line| line.split(',').collect::<Vec<_>>());
    let at = rows.next().unwrap().iter().position(|heading| *heading == name).expect(table);
    rows.map(|row| row[at].to_owned()).collect()
}

#[test]
fn a_grid_gives_scores_and_final_values() {
    let table = Project::new().out("sweep tank.ws -i levels.csv --vary 满.常数[1]=12:18:2 --score 将满=溢");
    assert_eq!(column(&table, "满.常数[1]"), ["12", "14", "16", "18"]);
    assert_eq!(column(&table, "seed"), ["0", "1", "2", "3"]);
    assert_eq!(column(&table, "将满.false_alarms"), ["1", "0", "0", "0"]);
    assert_eq!(column(&table, "将满.precision"), ["0.666667", "1", "1", ""]);
    assert_eq!(column(&table, "水箱.水位"), ["17"; 4]);
}

#[test]
fn a_row_can_be_run_again_from_its_seed_and_values() {
    let project = Project::new();
    project.write("herd.ws", HERD);
    let line = "sweep herd.ws -n 30 --vary tired.constant[1]=0.5:0.9 --samples 3 --seeds 2 --seed 7 -w herd[3].energy";
    let table = project.out(line);
    assert_eq!(table, project.out(&format!("{line} --threads 1")));
    let [seeds, values, finals] = ["seed", "tired.constant[1]", "herd[3].energy"].map(|name| column(&table, name));
    assert_eq!(seeds, ["7", "8", "9", "10", "11", "12"]);
    for ((seed, value), last) in seeds.iter().zip(&values).zip(&finals) {
        let again = format!("run herd.ws -n 30 --seed {seed} --set tired.constant[1]={value} -w herd[3].energy -o -");
        assert_eq!(column(&project.out(&again), "herd[3].energy").last(), Some(last));
    }
}

#[test]
fn a_refused_sweep_names_the_cause_and_keeps_the_older_table() {
    let project = Project::new();
    project.write("table.csv", "older");
    project.write("words.csv", "水位\n高\n低\n高\n");
    for (options, cause) in [
        ("-n 1 --vary 满.阈值=0.5,7", "满.threshold"),
        ("-n 1 --vary 满.阈值=0.1:0.9", "--samples"),
        ("-n 1 --vary 满.阈值=0.9:0.1:0.1", "FROM:TO:STEP"),
        ("-n 1 --vary 满.阈值=0:1:1e-30", "1,000,000"),
        ("-n 1 --vary 满.阈值=0.5 --vary 满.threshold=0.6", "the same number"),
        ("-n 1 --seeds 0", "from 1 to"),
        ("-i words.csv --seeds 3", "not numbers"),
    ] {
        let refused = project.ws(&format!("sweep tank.ws -o table.csv {options}")).exits(1);
        assert!(refused.err.contains(cause), "{options}: {}", refused.err);
        assert_eq!(project.text("table.csv"), "older");
    }
    project.ws("sweep tank.ws -i levels.csv -o levels.csv").exits(1);
    project.ws("sweep tank.ws --seeds 3").exits(2);
}
