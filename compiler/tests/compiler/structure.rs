//! States, populations, links and the order of computed fields.

use worldscript_bytecode::{Aggregation, Initial, LinkKind, Program, Scope};

use crate::{program, value};

const TOWN: &str =
    "宏域 State 城 [气氛]\nState 路 ×2 属于 城 [限速]\n微域 State 车 ×6 属于 路 [速]\nState 灯 属于 路 [亮]\n";

fn name(program: &Program, scope: Scope) -> String {
    scope.map_or("world".to_owned(), |state| program.state_name(state).to_string())
}

fn links(source: &str) -> Vec<String> {
    let program = program(source);
    let words = |link: &worldscript_bytecode::Link| {
        let kind = if link.kind == LinkKind::Constrain { "constrains" } else { "feeds" };
        format!(
            "{} {kind} {} by {}",
            program.field_name(link.source),
            program.field_name(link.target),
            link.coefficient
        )
    };
    program.links.iter().map(words).collect()
}

#[test]
fn initial_values_come_from_the_field_or_its_state() {
    let program = program(
        "State a [p[10, 20], q = 高, r:% = 40%, s[0, 9] = [2, 3]]\nState b [x, y] = (0.1, 0.9)\nState c [x = 0, y] = 1\n",
    );
    let initial: Vec<_> = program.fields.iter().map(|field| field.initial).collect();
    let given = [[0.75; 2], [40.0; 2], [2.0, 3.0], [0.1; 2], [0.9; 2], [0.0; 2], [1.0; 2]].map(Initial::Between);
    assert_eq!((initial[0], &initial[1..]), (Initial::Default, &given[..]));
}

#[test]
fn a_rule_runs_over_the_finest_population_that_it_names() {
    for (rule, scope) in [
        ("气氛: 涌现 e", "world"),
        ("限速 > 速: 提升 气氛 0.1", "车"),
        ("气氛: 提升 限速 0.1", "路"),
        ("车[5].速 > 限速: 涌现 e", "路"),
        ("气氛: 涌现 e(车ID)", "车"),
        ("亮: 涌现 e", "灯"),
        ("超速: 涌现 e", "world"),
    ] {
        let program = program(&format!("{TOWN}When 速: 涌现 超速\nWhen[r] {rule}\n"));
        assert_eq!(name(&program, program.rule(program.find_rule("r").unwrap()).shape.scope), scope, "{rule}");
    }
}

#[test]
fn an_event_belongs_to_a_population_only_if_no_other_raises_it() {
    let program = program(&format!(
        "{TOWN}When 速:\n  涌现 a\n  涌现 b\n  涌现 c\nWhen 限速: 涌现 b\nWhen 气氛: 涌现 c\nWhen 速: 涌现 c\n"
    ));
    let scopes: Vec<_> = program.events.iter().map(|event| name(&program, event.scope)).collect();
    assert_eq!(scopes, ["车", "world", "world"]);
}

#[test]
fn both_ways_is_an_aggregation_and_a_constraint_that_takes_the_coefficient() {
    assert_eq!(
        links(&format!("{TOWN}Link 速 ↔ 限速 (系数=0.5)\n")),
        ["车.速 feeds 路.限速 by 1", "路.限速 constrains 车.速 by 0.5"]
    );
}

#[test]
fn a_domain_stands_for_its_fields_of_the_same_name() {
    let states = "micro State a [x, y, z]\nmicro State b [X]\nState m [x, y, w]\n";
    let feeds = |link| links(&format!("{states}Link {link}\n")).join(", ").replace(" by 1", "");
    assert_eq!(feeds("微域 聚合→ 中域"), "a.x feeds m.x, b.X feeds m.x, a.y feeds m.y");
    assert_eq!(feeds("微域.y 聚合→ 中域"), "a.y feeds m.y");
    assert_eq!(feeds("微域 聚合→ m.y"), "a.y feeds m.y");
    assert_eq!(feeds("微域.x 聚合→ 中域.w"), "a.x feeds m.w, b.X feeds m.w");
}

#[test]
fn links_into_a_field_are_numbered_by_their_sources_name() {
    let program = program("micro State s [b, a]\nState m [x]\nLink b 聚合→ x (系数=2)\nLink a 聚合→ x (系数=3)\n");
    assert_eq!([value(&program, "m.x.系数[1]"), value(&program, "m.x.系数[2]")], [3.0, 2.0]);
}

#[test]
fn own_values_are_aggregated_between_ranges_of_one_unit_and_in_sums() {
    let kind = |source, target, link| {
        program(&format!("micro State a [x{source}]\nState b [y{target}]\nLink {link}\n")).links[0].kind
    };
    let mean = |own_values| LinkKind::Aggregate { mode: Aggregation::Mean, own_values };
    assert_eq!(kind(":℃[0, 9]", ":摄氏度[0, 50]", "x 聚合→ y"), mean(true));
    assert_eq!(kind("[0, 9]", "[0, 50]", "x 聚合→ y"), mean(true));
    assert_eq!(kind("[0, 9]", "[0, 50]", "x↓ 聚合→ y"), mean(false));
    assert_eq!(kind(":kg[0, 9]", "[0, 50]", "x 聚合→ y"), mean(false));
    assert_eq!(
        kind("", "[0, 50]", "x 聚合→ y (方式=求和)"),
        LinkKind::Aggregate { mode: Aggregation::Sum, own_values: true }
    );
}

#[test]
fn a_computed_field_comes_after_what_it_reads_and_a_past_value_breaks_a_cycle() {
    let program =
        program("State a = b + 0\nState b = 前值(c, 1)\nState c = d + 0\nState d = 前值(c, 1) + e\nState e = 1 - 0\n");
    let order: Vec<_> = program.computed.iter().map(|&field| program.field_name(field).to_string()).collect();
    assert_eq!(order, ["e", "d", "c", "b", "a"]);
}
