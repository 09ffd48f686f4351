//! The source text of a model.

use worldscript_stdlib::{Gauge, Sampling, Syntax};

use crate::model::*;

pub fn source(program: &Program) -> String {
    declarations(program).concat()
}

/// Every declaration, each ending in a line break.
pub fn declarations(program: &Program) -> Vec<String> {
    let printer = Printer(program);
    let mut all: Vec<String> = (0..program.states.len()).map(|state| printer.state(state)).collect();
    let settings = program.settings.iter().map(|(setting, value)| format!("{}={value}", setting.chinese()));
    all.push(format!("配置 [{}]\n", list(settings.chain([format!("精度={}", program.precision.bits())]))));
    let outside = printer.fields(|field| matches!(field.role, Role::Outside));
    all.extend((!outside.is_empty()).then(|| format!("宏域 State 外部输入 [{outside}]\n")));
    all.extend(program.parameters.iter().enumerate().map(|(index, value)| format!("参数 p{index} = {value}\n")));
    for (target, field) in program.fields.iter().enumerate() {
        if let Role::Aggregated(links) = &field.role {
            all.extend(links.iter().map(|link| printer.aggregation(link, target)));
        }
    }
    all.extend(program.flows().map(|(field, flow)| printer.flow(field, flow)));
    all.extend(program.constraints.iter().map(|constraint| printer.constraint(constraint)));
    all.extend((0..program.tracks.len()).map(|track| printer.track(track)));
    let plain = program.rules.iter().enumerate().filter(|(_, rule)| rule.forecast.is_none());
    all.extend(plain.map(|(index, _)| printer.rule(index, "When", "")));
    all.extend(program.evolves.then(|| evolutions(program)).into_iter().flatten());
    all
}

/// Blocks that keep a trial running on most Ticks.
fn evolutions(program: &Program) -> Vec<String> {
    let (field, rule) = (field_name(program, 0), rule_name(0));
    let mut blocks = vec![
        format!("Evolve p0 每3个Tick迭代:\n    当 {field} > 0.5: 修正 p0 +0.05\n    当 {field} < 0.5: 修正 p0 -0.05\n"),
        format!("Evolve {rule} 每4个Tick迭代:\n    修正阈值 -0.04\n    沉淀 心得 到经验库\n"),
        format!("Evolve p1 每2个Tick迭代:\n    根据 (绝对值({field} - p1)) 修正 p1 回看10个Tick\n"),
    ];
    let detects = |action: &Action| matches!(action, Action::Record(Recording { deviation: 0, .. }));
    let searched = program.rules.iter().position(|rule| !rule.actions.iter().chain(&rule.otherwise).any(detects));
    if let Some(rule) = searched.filter(|_| !program.deviations.is_empty()) {
        blocks.push(format!("Evolve {} 每5个Tick迭代:\n    根据{}修正阈值\n", rule_name(rule), deviation_name(0)));
    }
    blocks
}

/// Padded, so that the order of names, which breaks ties, is the order of positions.
pub fn rule_name(rule: usize) -> String {
    format!("r{rule:05}")
}

pub fn field_name(program: &Program, field: usize) -> String {
    Printer(program).place(Place { field, instance: None })
}

pub fn instance_name(program: &Program, field: usize, instance: usize) -> String {
    Printer(program).place(Place { field, instance: (program.fields[field].state != WORLD).then_some(instance) })
}

pub fn event_name(event: usize) -> String {
    format!("e{event}")
}

pub fn deviation_name(deviation: usize) -> String {
    format!("d{deviation}")
}

fn gauge_name(gauge: Gauge) -> String {
    format!("{}.{}", gauge.state().chinese(), gauge.chinese())
}

fn kind_name(kind: Kind) -> String {
    match kind {
        Kind::Declared(index) => format!("\"k{index}\""),
        Kind::Automatic(automatic) => format!("\"{}\"", automatic.chinese()),
    }
}

fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn attribute(name: &str, value: Option<impl ToString>) -> Option<String> {
    Some(format!("{name}={}", value?.to_string()))
}

fn bracketed<const N: usize>(attributes: [Option<String>; N]) -> String {
    let text = list(attributes.into_iter().flatten());
    if text.is_empty() { text } else { format!(" ({text})") }
}

fn arrow(inverted: bool) -> &'static str {
    if inverted { "↓" } else { "" }
}

struct Printer<'a>(&'a Program);

impl Printer<'_> {
    fn state(&self, index: usize) -> String {
        let state = self.0.states[index];
        let fields = self.fields(|field| field.state == index && !matches!(field.role, Role::Outside | Role::Flow(_)));
        let depth = self.0.lineage(index).count() - 1;
        let domain = ["宏域", "宏域", "中域", "微域"][depth];
        let (size, attributes) = match self.0.spaces.get(&index) {
            Some(&Space::Grid { rows, columns, has_diagonals, wraps }) => {
                let attributes =
                    [attribute("neighbours", has_diagonals.then_some(8)), attribute("wrap", wraps.then_some(1))];
                (format!("{rows}×{columns}"), bracketed(attributes))
            }
            Some(Space::Network { is_directed: true, .. }) => (state.count.to_string(), " (directed=1)".into()),
            _ => (state.count.to_string(), String::new()),
        };
        let ceiling = state.ceiling.map(|ceiling| format!("~{ceiling}")).unwrap_or_default();
        let population = state.parent.map(|parent| format!(" ×{size}{ceiling} 属于 s{parent}")).unwrap_or_default();
        format!("{domain} State s{index}{population} [{fields}]{attributes}\n")
    }

    fn fields(&self, wanted: impl Fn(&Field) -> bool) -> String {
        let fields = self.0.fields.iter().enumerate().filter(|(_, field)| wanted(field));
        fields.map(|(index, field)| self.field(index, field)).collect::<Vec<_>>().join(",\n    ")
    }

    fn field(&self, index: usize, field: &Field) -> String {
        let [low, high] = field.scale.ends();
        // A formula on a quantity needs no range to be one.
        let is_inferred =
            field.scale.open == [true; 2] && matches!(field.role, Role::Derived { .. }) && index.is_multiple_of(2);
        let range = if is_inferred { String::new() } else { format!("[{low},{high}]") };
        let scale = field.scale.unit.map(|unit| format!(":{unit}{range}")).unwrap_or_default();
        let value = match (&field.role, field.initial) {
            (Role::Derived { formula, .. }, _) => format!(" = {}", self.expr(formula)),
            (_, Some([low, high])) if low < high => format!(" = [{low},{high}]"),
            (_, Some([value, _])) => format!(" = {value}"),
            (_, None) => String::new(),
        };
        let attributes = [
            attribute("Δmax", field.delta_max),
            attribute("叠加", field.sums.then_some("求和")),
            attribute("初值", field.initial_formula.as_ref().map(|formula| self.expr(formula))),
            attribute("缺失值", field.missing),
            attribute("读数", (field.sampling != Sampling::Last).then(|| field.sampling.chinese())),
        ];
        format!("f{index:04}{scale}{value}{}", bracketed(attributes))
    }

    fn place(&self, Place { field, instance }: Place) -> String {
        match (&self.0.fields[field], instance) {
            (Field { role: Role::Outside, .. }, _) => format!("外部输入.f{field:04}"),
            (Field { role: Role::Flow(_), state: WORLD, .. }, _) => format!("f{field:04}"),
            (Field { state, .. }, Some(instance)) => format!("s{state}[{instance}].f{field:04}"),
            (Field { state, .. }, None) => format!("s{state}.f{field:04}"),
        }
    }

    fn flow(&self, field: usize, Flow { from, to, amount }: &Flow) -> String {
        let [from, to] = [from, to].map(|end| end.map(|end| self.place(end)).unwrap_or_default());
        format!("流动[f{field:04}] {from} → {to}: {}\n", self.expr(amount))
    }

    fn aggregation(&self, link: &Aggregation, target: usize) -> String {
        let mode = match link.mode {
            Mode::Mean => "平均".to_owned(),
            Mode::Sum => "求和".to_owned(),
            Mode::Greatest => "最大".to_owned(),
            Mode::Least => "最小".to_owned(),
            Mode::Weighted(field) => format!("加权({})", field_name(self.0, field)),
        };
        let (source, target) = (field_name(self.0, link.source), field_name(self.0, target));
        format!("Link {source}{} 聚合→ {target} (方式={mode}, 系数={})\n", arrow(link.inverted), link.coefficient)
    }

    fn constraint(&self, link: &Constraint) -> String {
        let (source, target) = (field_name(self.0, link.source), field_name(self.0, link.target));
        let attributes = bracketed([attribute("系数", link.coefficient)]);
        format!("Link {source} 约束→ {target}{}{attributes}\n", arrow(link.inverted))
    }

    fn track(&self, index: usize) -> String {
        let track = self.0.tracks[index];
        let mut text =
            format!("Track {} 持续{}个Tick:\n    拟合 曲线\n", field_name(self.0, track.field), track.window);
        text.extend(track.horizon.map(|horizon| format!("    推演 {horizon}个Tick走势\n")));
        let rules = self.0.rules.iter().enumerate();
        let own = rules.filter(|(_, rule)| rule.forecast.is_some_and(|forecast| forecast.track == index));
        text.extend(own.map(|(rule, _)| self.rule(rule, "若预测", "    ")));
        text
    }

    fn rule(&self, index: usize, keyword: &str, indent: &str) -> String {
        let rule = &self.0.rules[index];
        let given = &rule.attributes;
        let references = match given.references.len() {
            0 => None,
            1 => Some(list(given.references.values())),
            _ => Some(format!("({})", list(given.references.values()))),
        };
        let header = [
            Some(rule_name(index)),
            attribute("阈值", given.threshold),
            attribute("权重", given.weights.as_ref().map(|weights| format!("({})", list(weights)))),
            attribute("参考范围", references),
            attribute("持续", given.sustain),
            attribute("冷却", given.cooldown),
            attribute("解除", given.release),
            attribute("触发", given.rising.then_some("上升沿")),
        ];
        let header = list(header.into_iter().flatten());
        let until = rule.until.as_ref().map(|stop| format!(" 直到 {}", self.expr(stop))).unwrap_or_default();
        let mut text = format!("{indent}{keyword}[{header}] {}{until}:\n", self.expr(&rule.condition));
        let mut ahead = rule.forecast.and_then(|forecast| forecast.horizon).map(|ticks| format!("提前{ticks}个Tick "));
        for action in &rule.actions {
            text += &format!("{indent}    {}{}\n", ahead.take().unwrap_or_default(), self.action(action, rule.scope));
        }
        text.extend((!rule.otherwise.is_empty()).then(|| format!("{indent}否则:\n")));
        text.extend(rule.otherwise.iter().map(|action| format!("{indent}    {}\n", self.action(action, rule.scope))));
        text
    }

    fn action(&self, action: &Action, scope: usize) -> String {
        match action {
            Action::Modify(modification) => self.modification(modification),
            Action::Emerge(event) => format!("涌现 {}", event_name(*event)),
            Action::EmergeLater { event, ticks } => format!("延迟→ 涌现 {} (延迟={ticks}Tick)", event_name(*event)),
            Action::Record(Recording { deviation, kind, level, priority }) => {
                let (name, kind) = (deviation_name(*deviation), kind_name(*kind));
                format!("偏差[{name}] 类型={kind}, 等级={}, 优先级={}", level.chinese(), priority.chinese())
            }
            Action::Cancel { rule, factor: None } => format!("取消 {}", rule_name(*rule)),
            Action::Cancel { rule, factor: Some(factor) } => format!("取消 {} ×{factor}", rule_name(*rule)),
            Action::Spawn { state, values } => {
                let values = values.iter().map(|(field, value)| format!("f{field:04} = {}", self.expr(value)));
                format!("诞生 s{state}{}", bracketed([Some(list(values)).filter(|values| !values.is_empty())]))
            }
            Action::Remove => format!("消亡 s{scope}"),
            Action::Move(None) => format!("迁移 s{scope}"),
            Action::Move(Some(Lure { field, inverted })) => {
                format!("迁移 s{scope} 朝向 {}{}", field_name(self.0, *field), arrow(*inverted))
            }
        }
    }

    fn modification(&self, modification: &Modification) -> String {
        let (target, amount) = (self.place(modification.target), self.operand(&modification.amount));
        let change = match modification.verb {
            Verb::Raise => format!("提升 {target} +{amount}"),
            Verb::Lower => format!("{target} - {amount}"),
            Verb::Multiply => format!("{target} × {amount}"),
            Verb::Set => format!("设置为 {target} = {amount}"),
        };
        match modification.timing {
            Timing::Now => change,
            Timing::Feedback => format!("反馈→ {change}"),
            Timing::Delayed { shortest, longest, gain } => {
                let ticks = if shortest < longest { format!("{shortest}~{longest}") } else { shortest.to_string() };
                format!("延迟→ {change}{}", bracketed([Some(format!("延迟={ticks}Tick")), attribute("强度", gain)]))
            }
        }
    }

    fn expr(&self, expr: &Expr) -> String {
        match expr {
            Expr::Always => "总是".to_owned(),
            Expr::Number(value) => value.to_string(),
            Expr::Parameter(index) => format!("p{index}"),
            Expr::Field(place) => self.place(*place),
            Expr::Past(place, ticks) => format!("前值({}, {ticks})", self.place(*place)),
            Expr::Neighbours(field, gather) => {
                let field = field_name(self.0, *field);
                match gather {
                    Gather::Sum => format!("邻居.求和({field})"),
                    Gather::Mean => format!("邻居.平均({field})"),
                    Gather::Greatest => format!("邻居.最大({field})"),
                    Gather::Least => format!("邻居.最小({field})"),
                    Gather::At(offset) => format!("邻格({field}, {})", list(offset)),
                }
            }
            Expr::Count(state) => format!("计数(s{state})"),
            Expr::Event(event) => event_name(*event),
            Expr::Trend(track, projection) => {
                format!("{}.趋势.{}", field_name(self.0, self.0.tracks[*track].field), projection.chinese())
            }
            Expr::Gauge(gauge) => gauge_name(*gauge),
            Expr::Query(kind, level) => format!("偏差流.查询({}, {})", kind_name(*kind), level.chinese()),
            Expr::Apply(function, operands) => self.application(function, operands),
        }
    }

    fn operand(&self, expr: &Expr) -> String {
        use Function::*;
        match expr {
            Expr::Apply(Math(_) | Compare(_) | Not | Chain | Any | All, _) => {
                format!("({})", self.expr(expr))
            }
            _ => self.expr(expr),
        }
    }

    fn application(&self, function: &Function, operands: &[Expr]) -> String {
        let parts: Vec<String> = operands.iter().map(|operand| self.operand(operand)).collect();
        let infix = |sign: &str| parts.join(&format!(" {sign} "));
        let call = |name: &str| format!("{name}({})", list(&parts));
        let between = |name: &str| {
            let (a, b) = parts.split_at(parts.len() / 2);
            format!("{name}(({}), ({}))", list(a), list(b))
        };
        match function {
            Function::Math(math) => match math.definition().syntax {
                Syntax::Operator(sign, _) if parts.len() == 1 => format!("{sign}{}", parts[0]),
                Syntax::Operator(sign, _) => infix(sign),
                Syntax::Call([name, _], _) | Syntax::Variadic([name, _]) => call(name),
            },
            Function::Fuse(inverted) => {
                let directed = parts.iter().zip(inverted).map(|(part, &down)| format!("{part}{}", arrow(down)));
                format!("连续融合({})", list(directed))
            }
            Function::Choose => call("选择"),
            Function::Random => call("随机"),
            Function::Normal => call("正态"),
            Function::Chance => call("几率"),
            Function::Curve => {
                format!("曲线({}, {})", parts[0], list(parts[1..].chunks(2).map(|point| format!("({})", list(point)))))
            }
            Function::Distance => between("距离"),
            Function::Similarity => between("相似度"),
            Function::Smooth(window) => format!("平滑({}, {})", parts[0], window.ticks),
            Function::FalseAlarms(event, window) => {
                format!("误报率({}, {}, {})", event_name(*event), parts[0], window.ticks)
            }
            Function::Misses(event, window) => {
                format!("漏报率({}, {}, {})", event_name(*event), parts[0], window.ticks)
            }
            Function::Compare(Comparator::Above) => infix(">"),
            Function::Compare(Comparator::Below) => infix("<"),
            Function::Compare(Comparator::AtLeast) => infix(">="),
            Function::Compare(Comparator::AtMost) => infix("<="),
            Function::Compare(Comparator::Equal) => infix("=="),
            Function::Compare(Comparator::Unequal) => infix("!="),
            Function::Compare(Comparator::Within) => format!("{} 在 [{}]", parts[0], list(&parts[1..])),
            Function::Compare(Comparator::Outside) => format!("{} 不在 [{}]", parts[0], list(&parts[1..])),
            Function::Not => format!("非 {}", parts[0]),
            Function::Chain => infix("&"),
            Function::Any => infix("或"),
            Function::All if parts.len() == 2 => infix("并且"),
            Function::All => call("全部"),
        }
    }
}
