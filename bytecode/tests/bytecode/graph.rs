use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use worldscript_bytecode::{CausalGraph, Limits, Node, Program};

use crate::{image, program};

fn edges(rules: &str) -> String {
    let program = program(&format!("State a = 0.5\nState b = 0.5\nState z:米[-1,1] = 0\n{rules}"));
    let graph = CausalGraph::new(&program);
    let words =
        graph.edges().map(|it| format!("{}{}{}", it.from.name(&program), it.sign.symbol(), it.to.name(&program)));
    let mut words: Vec<_> = words.collect();
    words.sort();
    words.join(" ")
}

#[test]
fn edges_have_the_sign_of_their_effect() {
    for (rules, expected) in [
        ("When[r] a > b: 降低 z 0.1", "a+r b−r r−z"),
        ("When[r] 非 a < 0.5 & b 在 [0.1, 0.2]: 涌现 e\n否则: 提升 z 0.1", "a+r b±r r+e r−z"),
        ("When[r] a × -2 - 1 ÷ b > z × z: 设置为 a = 1", "a−r b+r r+a z±r"),
        ("When[r] a > 0.8 或 a < 0.2: 设置为 b = 0.5", "a±r r±b"),
        ("When[r] 总是: 降低 a b × 0.1", "b−a r−a"),
        ("When[r] b: a × 0.5", "b+r r−a"),
        ("State d = 连续融合(a↑, b↓)", "a+d b−d"),
        ("宏域 State m = 0.5\nLink a↓ 聚合→ m\nLink m 约束→ b", "a−m m+b"),
    ] {
        assert_eq!(edges(rules), expected, "{rules}");
    }
}

const ECONOMY: &str = "State e [mood, spend, price, jobs, index = price]
When[buy] mood > 0.5: 提升 spend 0.1
When[boom] spend > 0.7: 涌现 growth
When[cheer] growth: 反馈→ 提升 mood 0.1
When[inflate] spend > 0.8: 延迟→ 提升 price 0.1 (延迟=2Tick)
When[save] price > 0.6: 降低 spend 0.1";

#[test]
fn loops_come_with_their_sign_and_feedback_first() {
    let program = program(ECONOMY);
    let graph = CausalGraph::new(&program);
    let loops: Vec<_> = graph.loops(9).iter().map(|it| (it.words(&program), it.sign.symbol(), it.feedback)).collect();
    assert_eq!(
        loops,
        [
            ("e.mood → buy → e.spend → boom → growth → cheer → e.mood".to_owned(), '+', true),
            ("e.spend → inflate → e.price → save → e.spend".to_owned(), '−', false),
        ]
    );
    assert_eq!(graph.loops(1).len(), 1);
}

#[test]
fn a_step_downstream_is_one_rule_formula_or_link() {
    let program = program(ECONOMY);
    let (graph, field) = (CausalGraph::new(&program), |name| program.find_field(name).unwrap());
    let from_spend = |radius| graph.downstream(&[field("spend")], radius);
    assert_eq!(from_spend(0), []);
    assert_eq!(from_spend(1), [(field("price"), 1)]);
    assert_eq!(from_spend(u32::MAX), [(field("price"), 1), (field("mood"), 2), (field("index"), 2)]);
}

#[test]
fn the_loops_cover_exactly_the_edges_that_lead_back() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    for _ in 0..60 {
        let mut field = || format!("f{}", random.random_range(0..8));
        let rules: String = (0..10).map(|n| format!("When[r{n}] {} > 0.5: 提升 {} 0.1\n", field(), field())).collect();
        let graph = CausalGraph::new(&image(&format!("State s [f0, f1, f2, f3, f4, f5, f6, f7]\n{rules}")));
        let steps =
            |nodes: &[Node]| nodes.iter().copied().zip(nodes.iter().copied().cycle().skip(1)).collect::<Vec<_>>();
        let mut covered: Vec<_> = graph.loops(99).iter().flat_map(|found| steps(&found.nodes)).collect();
        covered.sort();
        covered.dedup();
        let leads_back = |&(from, to): &(Node, Node)| {
            let mut reached = vec![to];
            while let Some(edge) = graph.edges().find(|it| reached.contains(&it.from) && !reached.contains(&it.to)) {
                reached.push(edge.to);
            }
            reached.contains(&from)
        };
        assert_eq!(covered, graph.edges().map(|edge| (edge.from, edge.to)).filter(leads_back).collect::<Vec<_>>());
    }
}

#[test]
fn a_loop_may_be_longer_than_the_stack_is_deep() {
    const LENGTH: usize = 10_000;
    let link = |n| format!("State s{n} = 前值(s{}, 1)\n", (n + 1) % LENGTH);
    let image = image(&(0..LENGTH).map(link).collect::<String>());
    let search = std::thread::Builder::new().stack_size(128 << 10).spawn(move || CausalGraph::new(&image).loops(9));
    assert_eq!(search.unwrap().join().unwrap().iter().map(|it| it.nodes.len()).collect::<Vec<_>>(), [LENGTH]);
}

#[test]
fn names_stay_text_in_drawings() {
    let mut image = image(ECONOMY);
    image.events[0].name = image.texts.push(r#"_"<b>&\N`"#);
    let program = Program::verify(image, &Limits::default()).unwrap();
    let graph = CausalGraph::new(&program);
    insta::assert_snapshot!(format!("{}\n{}", graph.mermaid(&program), graph.dot(&program)));
}
