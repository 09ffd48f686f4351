//! One flaw at a time in a sound image, and the verifier's reason for refusing it.

use worldscript_bytecode::*;
use worldscript_stdlib::Sampling;

use crate::{BREWERY, program};

struct Brewery(Program);

impl Brewery {
    fn new() -> Self {
        Self(program(BREWERY))
    }

    #[track_caller]
    fn refuses(&self, cause: &str, spoil: impl FnOnce(&mut Image)) {
        let mut image = Image::clone(&self.0);
        spoil(&mut image);
        let error = Program::verify(image, &Limits::default()).map(drop).expect_err(cause).to_string();
        assert!(error.contains(cause), "{error}");
    }

    #[track_caller]
    fn refuses_shape(&self, rule: &str, cause: &str, spoil: impl FnOnce(&mut ShapeBuf)) {
        self.refuses(cause, |image| {
            let mut shapes: Vec<_> = image.shapes.iter().map(Shape::to_buf).collect();
            spoil(&mut shapes[self.0.rule(self.rule(rule)).shape_id.index()]);
            image.shapes = shapes.into_iter().collect();
        });
    }

    /// Puts a value where a patch could not.
    #[track_caller]
    fn refuses_number(&self, key: &str, value: f64, cause: &str) {
        let Ok(Slot::Rule(rule, slot)) = self.0.slot(key) else { panic!("{key}") };
        let before: usize = (0..rule.0).map(|id| self.0.rule(RuleId(id)).numbers.len()).sum();
        let at = self.0.rule(rule).shape.number_slots().iter().position(|&it| it == Some(slot)).unwrap();
        self.refuses(cause, |image| {
            let numbers = image.rules.numbers.as_slice().iter().enumerate();
            let mut changed = FloatVec::with_capacity(image.precision, 0);
            changed.extend(numbers.map(|(position, number)| if position == before + at { value } else { number }));
            image.rules.numbers = changed;
        });
    }

    /// Makes a rule name one field wherever it names another.
    #[track_caller]
    fn refuses_swap(&self, rule: &str, [old, new]: [&str; 2], cause: &str) {
        let rule = self.rule(rule);
        let before: usize = (0..rule.0).map(|id| self.0.rule(RuleId(id)).refs.len()).sum();
        self.refuses(cause, |image| {
            for (id, &kind) in image.rules.refs[before..].iter_mut().zip(&self.0.rule(rule).shape.refs) {
                if kind == RefKind::Field && *id as usize == self.field(old) {
                    *id = self.field(new) as u32;
                }
            }
        });
    }

    fn rule(&self, name: &str) -> RuleId {
        self.0.find_rule(name).unwrap()
    }

    fn field(&self, name: &str) -> usize {
        self.0.find_field(name).unwrap().index()
    }

    fn state(&self, name: &str) -> StateId {
        self.0.find_state(name).unwrap()
    }
}

fn find_op(shape: &mut ShapeBuf, wanted: impl Fn(&Op) -> bool) -> &mut Op {
    shape.code.iter_mut().map(|instruction| &mut instruction.op).find(|op| wanted(op)).unwrap()
}

#[test]
fn texts_and_names() {
    let it = Brewery::new();
    it.refuses("text 0: its ends", |image| image.texts.ends[0] = u32::MAX);
    it.refuses("inside a character", |image| {
        image.texts.push("字");
        *image.texts.ends.last_mut().unwrap() -= 1;
    });
    it.refuses("event 0: it names a text", |image| image.events[0].name = TextId(9999));
    it.refuses("control character", |image| image.events[0].name = image.texts.push("\x1b[2J"));
    it.refuses("state 1: an earlier one has its name", |image| {
        (image.states[0].name, image.states[1].name) = (image.texts.push("Tank"), image.texts.push("ｔａｎｋ"));
    });
    it.refuses("an earlier one", |image| {
        image.fields[it.field("基准.乙")].name = image.fields[it.field("基准.甲")].name
    });
    it.refuses("rule 1: an earlier one", |image| {
        image.rule_names[0] = RuleName::from_digest(0xABC);
        image.rule_names[1] = RuleName::from_text(image.texts.push("规则_000000000ABC"));
    });
    it.refuses("neither a text nor a digest", |image| image.rule_names[0] = RuleName(1 << 40));
    it.refuses("not one name for each", |image| _ = image.rule_names.pop());
}

#[test]
fn floats_of_declarations() {
    let it = Brewery::new();
    for bad in [f64::NAN, f64::INFINITY, -2e30] {
        it.refuses("scale 0", |image| image.scales[0].low = bad);
        it.refuses("initial values", |image| image.fields[0].initial = Initial::Between([bad, 0.5]));
        it.refuses("Δmax", |image| image.fields[0].slew = Slew::Own(bad));
        it.refuses("parameter 0", |image| image.parameters[0].value = bad);
        it.refuses("parameter 0", |image| image.parameters[0].span = bad);
        it.refuses("coefficient", |image| image.links[0].coefficient = bad);
        it.refuses("Evolve block 0", |image| image.evolutions[0].changes[0].step = Step::Add(bad));
        it.refuses("score", |image| image.experiences.push(Experience { score: bad, ..Default::default() }));
        it.refuses_number("降温.常数[1]", bad, "out of the bounds");
    }
    it.refuses("it is empty", |image| image.scales[0].high = image.scales[0].low);
    it.refuses("initial values", |image| image.fields[it.field("罐.温度")].initial = Initial::Between([20.0, 41.0]));
    it.refuses("a Δmax, but no span", |image| {
        let field = &mut image.fields[it.field("罐.温度")];
        (field.slew, image.scales[field.scale.index()].high) = (Slew::Setting, f64::INFINITY);
    });
    it.refuses("intake 0", |image| {
        image.intakes.push(Intake { field: FieldId(0), missing: vec![f64::NAN], sampling: Sampling::Last })
    });
}

#[test]
fn numbers_of_rules_keep_the_bounds_of_patches() {
    let it = Brewery::new();
    for (key, value) in [
        ("降温.阈值", 1.5),
        ("降温.权重[1]", -0.1),
        ("降温.持续", 0.0),
        ("降温.冷却", 2.5),
        ("降温.幅度[1]", -0.1),
        ("降温.幅度[3]", 1.2),
        ("节能.幅度[3]", 0.9),
        ("节能.参考范围[2]", -0.1),
    ] {
        it.refuses_number(key, value, "out of the bounds");
    }
    it.refuses_number("降温.权重[1]", 0.6, "do not add up to 1");
}

#[test]
fn populations() {
    let it = Brewery::new();
    let (hall, tank) = (it.state("车间"), it.state("罐"));
    let set = |image: &mut Image, state: StateId, count, parent| {
        image.states[state.index()].population =
            Some(Population { count, ceiling: None, parent, topology: Default::default() });
    };
    it.refuses("belongs to itself", |image| set(image, hall, 2, Some(tank)));
    it.refuses("no population", |image| set(image, hall, 2, Some(it.state("酒厂"))));
    it.refuses("no room for its instances", |image| set(image, tank, 0, Some(hall)));
    it.refuses("an instance that the population does not have", |image| set(image, tank, 3, Some(hall)));
    it.refuses("does not belong to its", |image| set(image, tank, 6, None));
    it.refuses("outside input in a population", |image| image.fields[it.field("冷量")].role = Role::Outside);
    it.refuses("deviation of another scope", |image| image.deviations[0].scope = Some(hall));
    it.refuses("another population's event", |image| image.events.iter_mut().for_each(|it| it.scope = Some(hall)));
    it.refuses_swap("节能", ["阀门", "罐.酸度"], "its scope does not reach");
    it.refuses_shape("降温", "a payload names the instance", |shape| shape.header.scope = Some(hall));
}

#[test]
fn roles_and_the_order_of_computed_fields() {
    let it = Brewery::new();
    for computed in ["酒厂.口碑", "外部输入.室温"] {
        it.refuses_swap("常开", ["基准.甲", computed], "modifies a field that is not plain");
    }
    it.refuses("constrains a field", |image| image.fields[it.field("罐.酸度")].role = Role::Aggregated);
    it.refuses("not aggregated", |image| image.fields[it.field("均温")].role = Role::Plain);
    it.refuses("no link leads into it", |image| image.links.retain(|link| link.kind == LinkKind::Constrain));
    it.refuses("earlier target", |image| image.links.reverse());
    it.refuses("missing from the order", |image| _ = image.computed.pop());
    it.refuses("repeated", |image| image.computed.push(image.computed[0]));
    it.refuses("before a field that it reads", |image| image.computed.reverse());
    it.refuses("another field has its formula", |image| {
        image.fields[it.field("余量")].role = image.fields[it.field("压差")].role;
    });
}

#[test]
fn registers() {
    let it = Brewery::new();
    it.refuses_shape("降温", "result is not in its code", |shape| shape.header.result = Reg(999));
    it.refuses_shape("降温", "before it is written", |shape| shape.code[0] = Instruction::new(Op::Not, [Reg(0)]));
    it.refuses_shape("降温", "read twice", |shape| {
        shape.code[shape.header.result.index()] = Instruction::new(Op::Chain, [Reg(2); 2])
    });
    it.refuses_shape("降温", "not read", |shape| {
        shape.code[shape.header.result.index()] = Instruction::new(Op::Always, [])
    });
    it.refuses_shape("降温", "operands", |shape| shape.code[shape.header.result.index()].op = Op::Not);
    it.refuses_shape("常开", "not read", |shape| shape.header.actions = [].into());
}

#[test]
fn holes_of_shapes() {
    let it = Brewery::new();
    it.refuses_shape("降温", "wrong kind", |shape| shape.header.refs.fill(RefKind::Text));
    it.refuses_shape("降温", "more or fewer numbers", |shape| shape.header.numbers = u32::MAX);
    it.refuses_shape("降温", "number twice", |shape| {
        shape.header.attributes.release = shape.header.attributes.threshold
    });
    it.refuses_shape("降温", "one that it lacks", |shape| shape.header.attributes.weights = Some(Num(u32::MAX)));
    it.refuses_shape("降温", "nothing to weigh", |shape| shape.header.attributes.weighted = None);
    it.refuses_shape("常开", "another kind of row", |shape| {
        shape.header.attributes.weighted = Some(shape.header.result)
    });
    for (ordinal, cause) in [(Some(0), "ordinal is repeated"), (Some(3), "too high"), (None, "another kind of row")] {
        it.refuses_shape("降温", cause, |shape| {
            if let Op::Compare(_, softness) =
                find_op(shape, |op| matches!(op, Op::Compare(Comparator::Within | Comparator::Outside, _)))
            {
                softness.ordinal = ordinal;
            }
        });
    }
    it.refuses_shape("节能", "window is empty", |shape| {
        if let Op::Smooth(ticks) = find_op(shape, |op| matches!(op, Op::Smooth(..))) {
            *ticks = 0;
        }
    });
}

#[test]
fn tables() {
    let it = Brewery::new();
    it.refuses("rule 0: its shape does not exist", |image| image.rules.shapes[0] = ShapeId(999));
    it.refuses("precision", |image| image.precision = Precision::Single);
    it.refuses("setting 0", |image| image.settings.push((worldscript_stdlib::Setting::Threshold, 2.0)));
    it.refuses("past the end", |image| _ = image.rules.refs.pop());
    it.refuses("after its last row", |image| image.formulas.numbers.extend([0.0]));
    for at in 0..it.0.rules.refs.len() {
        it.refuses("does not exist", |image| image.rules.refs[at] = 9999);
    }
}

#[test]
fn evolution() {
    let it = Brewery::new();
    let rule = it.rule("常开");
    it.refuses("slot that does not", |image| image.evolutions[0].slots.push(Slot::Rule(rule, RuleSlot::Sustain)));
    it.refuses("other than by a switch", |image| image.evolutions[0].slots.push(Slot::Rule(rule, RuleSlot::Enabled)));
    it.refuses("switches a number", |image| image.evolutions[0].changes[0].step = Step::Switch(true));
    it.refuses("period is 0", |image| image.evolutions[0].schedule = Schedule::Every(0));
    it.refuses("condition does not", |image| image.evolutions[0].changes[0].guard = Some(FormulaId(99)));
}

/// Threads take a piece each of the shapes and of the rows, and the names beside those.
#[test]
fn the_first_flaw_of_a_large_image_is_named_by_its_own_number() {
    const RULES: usize = 24_000;
    let rule = |nth| format!("When[r{nth}] smooth(x, {}) > 0.5: x + 0.1\n", 2 + nth % 100);
    let it = Brewery(program(&format!("State x\n{}", String::from_iter((0..RULES).map(rule)))));
    let per_rule = it.0.rules.refs.len() / RULES;
    it.refuses("rule 23000: it refers", |image| image.rules.refs[23_000 * per_rule] = 7);
    it.refuses("rule 5: it refers", |image| [23_000, 5].iter().for_each(|rule| image.rules.refs[rule * per_rule] = 7));
    it.refuses("rule 23000: an earlier one has its name", |image| image.rule_names[23_000] = image.rule_names[4]);
    let last = it.0.rule(it.rule("r99")).shape_id;
    it.refuses_shape("r99", &format!("shape {}: it has more", last.0), |shape| shape.header.numbers += 1);
}
