//! The syntax tree.
//!
//! Nodes live in a [`bumpalo::Bump`], which runs no destructors, so all of them are `Copy`. They hold spans instead
//! of text: read a name with `text(source)` and compare it through [`fold`](crate::fold).
//!
//! The tree is permissive. It says what was written, and leaves to the compiler whether an attribute exists, a
//! bound is constant or a text may stand where it does. No expression is taller than
//! [`Limits::height`](crate::Limits::height), so walks may recurse.

use crate::Span;

// Leaves

/// A name without dots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word {
    pub span: Span,
}

/// One or more words joined by dots, with no spaces: `温度`, `环境.温度.趋势.速率`.
///
/// A reserved word may be one of several (`涌现.加热需求`, `经验库.条目数`); [`Keyword::is`](crate::Keyword::is) tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Path {
    pub span: Span,
}

/// A text without its quotes, or the free words of a line such as `拟合 水位曲线`. There are no escapes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Text {
    pub span: Span,
}

/// Words that cannot be told apart without the declared names. [`phrase`](crate::phrase) lists their readings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Phrase {
    pub span: Span,
}

/// A whole number, which may be 0: of Ticks, of instances, or an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Count {
    pub span: Span,
    pub value: u32,
}

macro_rules! readable {
    ($($leaf:ty),*) => {$(
        impl $leaf {
            /// The characters as they were typed.
            #[inline]
            pub fn text(self, source: &str) -> &str {
                self.span.text(source)
            }
        }
    )*};
}
readable!(Word, Path, Text, Phrase);

impl Path {
    /// The words between the dots.
    #[inline]
    pub fn words(self, source: &str) -> impl DoubleEndedIterator<Item = Word> + Clone {
        self.text(source).split(['.', '．']).map(move |part| Word { span: Span::of(part, source) })
    }
}

// Declarations

#[derive(Clone, Copy, Debug)]
pub struct Program<'a> {
    pub source: &'a str,
    /// In the order of the source.
    pub declarations: &'a [Declaration<'a>],
}

#[derive(Clone, Copy, Debug)]
pub enum Declaration<'a> {
    State(&'a State<'a>),
    Parameter(&'a Parameter<'a>),
    Rule(&'a Rule<'a>),
    Track(&'a Track<'a>),
    Link(&'a Link<'a>),
    Evolve(&'a Evolve<'a>),
    /// `导入经验库 "file.json"`
    Import(Text),
}

/// `微域 State 单车 ×100 属于 路段 [车速, 油量]`
#[derive(Clone, Copy, Debug)]
pub struct State<'a> {
    pub span: Span,
    pub domain: Option<Domain>,
    pub name: Word,
    pub instances: Option<Count>,
    pub parent: Option<Word>,
    pub body: StateBody<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum StateBody<'a> {
    /// `State 水温:摄氏度[0,100] = 20`. The field bears the state's name.
    Scalar(&'a Field<'a>),
    /// `State 位置 [x, y] = (0.1, 0.9)`. There is at least one field.
    Fields { fields: &'a [Field<'a>], value: Option<&'a Expr<'a>> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Domain {
    Micro,
    Meso,
    Macro,
}

/// `温度:摄氏度[-20,50] = 21 (Δmax=0.1)`
#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    pub span: Span,
    pub name: Word,
    /// As typed, so it may hold signs: `km/h`, `℃`, `%`.
    pub unit: Option<Word>,
    pub range: Option<&'a Interval<'a>>,
    /// An initial value, an [`ExprKind::Interval`] to draw one from, or what the field is derived from.
    pub value: Option<Expr<'a>>,
    pub attributes: &'a [Attribute<'a>],
}

/// `参数 火险线 = 0.55 [0.3, 0.9]`
#[derive(Clone, Copy, Debug)]
pub struct Parameter<'a> {
    pub span: Span,
    pub name: Word,
    /// A number or a name (of a level).
    pub value: Expr<'a>,
    pub bounds: Option<&'a Interval<'a>>,
}

/// `名=值`, in the brackets of a rule, field, delay or link, or after a deviation.
#[derive(Clone, Copy, Debug)]
pub struct Attribute<'a> {
    pub span: Span,
    pub name: Word,
    pub value: AttributeValue<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum AttributeValue<'a> {
    /// Also a bare `3`, `上升沿`, `"过热"`, `(0.7, 0.3)` and `加权(载重)`.
    Expr(Expr<'a>),
    /// `3Tick`, `3个Tick`, `2~4Tick` or `2~4`. Without `~`, both ends are the same.
    Ticks { low: Count, high: Count },
}

// Rules

/// `When`, `当`, `若 … 则`, and inside a Track `若预测`.
#[derive(Clone, Copy, Debug)]
pub struct Rule<'a> {
    /// From the keyword to the end of the condition.
    pub span: Span,
    pub header: Option<&'a RuleHeader<'a>>,
    pub condition: Expr<'a>,
    pub actions: &'a [Action<'a>],
    /// The actions under `否则`.
    pub otherwise: &'a [Action<'a>],
}

/// `[加热, 阈值=0.7]`
#[derive(Clone, Copy, Debug)]
pub struct RuleHeader<'a> {
    pub name: Option<Word>,
    pub attributes: &'a [Attribute<'a>],
}

impl<'a> Rule<'a> {
    pub fn name(&self) -> Option<Word> {
        self.header?.name
    }

    pub fn attributes(&self) -> &'a [Attribute<'a>] {
        self.header.map_or(&[], |header| header.attributes)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Action<'a> {
    pub span: Span,
    pub kind: ActionKind<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum ActionKind<'a> {
    Emerge(&'a Emerge<'a>),
    Modify(&'a Modification<'a>),
    Delay(&'a Delay<'a>),
    /// `反馈→ 信心 +0.1`
    Feedback(&'a Modification<'a>),
    Deviation(&'a Deviation<'a>),
    Cancel(&'a Cancel<'a>),
    /// `标记 "…"`
    Mark(Text),
    /// `使用经验 "…"` or `使用经验("…")`. As a value, the latter is an ordinary [`Call`].
    UseExperience(Text),
    /// Parsed in any rule, though only a `若预测` gives it a meaning. It never holds another of its kind.
    Ahead(&'a Ahead<'a>),
}

/// `涌现 拥堵(路段ID, 等级=高)`
#[derive(Clone, Copy, Debug)]
pub struct Emerge<'a> {
    pub event: Word,
    pub payload: &'a [PayloadItem<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct PayloadItem<'a> {
    pub label: Option<Word>,
    pub value: Expr<'a>,
}

/// A change to a field, in any of its word orders.
///
/// | Written | `verb` | `operator` | `amount` |
/// |---|---|---|---|
/// | `提升 x 0.1`, `x 提升 0.1` | `Raise` | | 0.1 |
/// | `降低 x -0.1` | `Lower` | `Minus` | 0.1 |
/// | `x ×1.2` | | `Times` | 1.2 |
/// | `设置为 x = -3`, `x 设置为 -3` | `Set` | | -3 |
/// | `提升 x`, `x 上升` | `Raise` | | |
/// | `x上升`, `提前降低水泵功率` | | | |
/// | `提升x 0.1` | | | 0.1 |
///
/// Without a `verb` the target may have one run into it: unless it is a declared field and there is an `operator`,
/// see [`phrase::modifications`](crate::phrase::modifications). An `operator` or `Set` always has an `amount`.
#[derive(Clone, Copy, Debug)]
pub struct Modification<'a> {
    pub verb: Option<Verb>,
    pub target: Target<'a>,
    pub operator: Option<Operator>,
    pub amount: Option<Expr<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub enum Target<'a> {
    Name(Path),
    Instance(&'a Instance),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verb {
    Raise,
    Lower,
    Set,
}

/// The sign written before an amount.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Plus,
    Minus,
    Times,
}

/// `延迟→ 成本 -0.1 (延迟=2~4Tick, 强度=0.8)`. The attributes may be missing.
#[derive(Clone, Copy, Debug)]
pub struct Delay<'a> {
    pub modification: Modification<'a>,
    pub attributes: &'a [Attribute<'a>],
}

/// `偏差[过热] 类型="温度", 等级=中`
#[derive(Clone, Copy, Debug)]
pub struct Deviation<'a> {
    pub name: Word,
    pub attributes: &'a [Attribute<'a>],
}

/// `取消 规则名` or `取消 规则名 ×0.5`
#[derive(Clone, Copy, Debug)]
pub struct Cancel<'a> {
    pub rule: Word,
    pub factor: Option<Expr<'a>>,
}

/// `提前 …` or `提前2个Tick…`
#[derive(Clone, Copy, Debug)]
pub struct Ahead<'a> {
    pub ticks: Option<Count>,
    pub action: Action<'a>,
}

// Expressions

/// A value or a condition. Brackets leave no node, and `span` leaves out those around the expression itself.
#[derive(Clone, Copy, Debug)]
pub struct Expr<'a> {
    pub span: Span,
    pub kind: ExprKind<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum ExprKind<'a> {
    /// Always finite. A sign directly before any of the three kinds of number is part of it.
    Number(f64),
    /// `40%` holds 40.
    Percent(f64),
    /// `30℃`, `15km/h`
    Quantity(&'a Quantity),
    Text(Text),
    Name(Path),
    Instance(&'a Instance),
    Call(&'a Call<'a>),
    /// `(0.7, 0.3)`: two or more.
    Vector(&'a Vector<'a>),
    /// `[20, 60]`, only as the whole value of a field or state.
    Interval(&'a Interval<'a>),
    Negate(&'a Expr<'a>),
    Arithmetic(&'a Arithmetic<'a>),
    Comparison(&'a Comparison<'a>),
    Within(&'a Within<'a>),
    Not(&'a Expr<'a>),
    /// `A & B & C` is one chain of three; `(A & B) & C` is a chain inside a chain.
    And(&'a Chain<'a>),
    Or(&'a Chain<'a>),
}

#[derive(Clone, Copy, Debug)]
pub struct Quantity {
    pub value: f64,
    pub unit: Word,
}

/// `单车[17].车速`
#[derive(Clone, Copy, Debug)]
pub struct Instance {
    pub state: Word,
    pub index: Count,
    pub field: Path,
}

/// `连续融合(温度↑, 湿度↓)`, `偏差流.查询("过热", 低)`
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    pub function: Path,
    pub arguments: &'a [Argument<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct Argument<'a> {
    pub value: Expr<'a>,
    pub direction: Option<Direction>,
}

/// `↑` or `↓`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    Up,
    Down,
}

#[derive(Clone, Copy, Debug)]
pub struct Vector<'a> {
    pub items: &'a [Expr<'a>],
}

/// `[low, high]`
#[derive(Clone, Copy, Debug)]
pub struct Interval<'a> {
    pub span: Span,
    pub low: Expr<'a>,
    pub high: Expr<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct Arithmetic<'a> {
    pub left: Expr<'a>,
    pub operator: ArithmeticOperator,
    pub right: Expr<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ArithmeticOperator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
}

#[derive(Clone, Copy, Debug)]
pub struct Comparison<'a> {
    pub left: Expr<'a>,
    pub comparator: Comparator,
    pub right: Expr<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparator {
    Greater,
    GreaterOrEqual,
    Less,
    LessOrEqual,
    Equal,
    NotEqual,
}

/// `x 在 [a, b]`, or with `negated`, `x 不在 [a, b]`.
#[derive(Clone, Copy, Debug)]
pub struct Within<'a> {
    pub value: Expr<'a>,
    pub negated: bool,
    pub interval: &'a Interval<'a>,
}

/// Two or more operands.
#[derive(Clone, Copy, Debug)]
pub struct Chain<'a> {
    pub operands: &'a [Expr<'a>],
}

// Track, Link and Evolve

/// `Track 水位 持续12个Tick:`
#[derive(Clone, Copy, Debug)]
pub struct Track<'a> {
    /// The first line.
    pub span: Span,
    pub field: Path,
    pub window: Count,
    pub items: &'a [TrackItem<'a>],
}

#[derive(Clone, Copy, Debug)]
pub enum TrackItem<'a> {
    /// `拟合 …`, `计算 …` or `识别 …`, with the rest of the line.
    Label(Analysis, Text),
    /// `推演 3个Tick走势`
    Horizon(Count),
    /// `若预测 …:`
    Prediction(&'a Rule<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Analysis {
    Fit,
    Compute,
    Detect,
}

/// `Link 单车.车速 聚合→ 路段.均速 (方式=最大)`
#[derive(Clone, Copy, Debug)]
pub struct Link<'a> {
    pub span: Span,
    pub from: LinkSide,
    pub kind: LinkKind,
    pub to: LinkSide,
    pub attributes: &'a [Attribute<'a>],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkKind {
    Aggregate,
    Constrain,
    /// `↔`
    Both,
}

#[derive(Clone, Copy, Debug)]
pub struct LinkSide {
    pub span: Span,
    pub end: LinkEnd,
    pub direction: Option<Direction>,
}

#[derive(Clone, Copy, Debug)]
pub enum LinkEnd {
    Field(Path),
    /// `微域` or `微域.车速`
    Domain(Domain, Option<Word>),
}

/// `Evolve 温控规则 每10个Tick迭代:`
#[derive(Clone, Copy, Debug)]
pub struct Evolve<'a> {
    /// The first line.
    pub span: Span,
    /// See [`phrase::evolve_targets`](crate::phrase::evolve_targets).
    pub target: Path,
    pub schedule: Schedule<'a>,
    pub steps: &'a [EvolveStep<'a>],
}

#[derive(Clone, Copy, Debug)]
pub enum Schedule<'a> {
    /// `每10个Tick迭代`
    Every(Count),
    /// `持续迭代`
    Continuous,
    /// `当 … 时迭代`
    When(Expr<'a>),
}

#[derive(Clone, Copy, Debug)]
pub struct EvolveStep<'a> {
    /// The step's first line.
    pub span: Span,
    pub kind: EvolveStepKind<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum EvolveStepKind<'a> {
    /// `当 误报率 > 0.1: …`. Its steps are of the other kinds.
    When {
        condition: Expr<'a>,
        steps: &'a [EvolveStep<'a>],
    },
    Adjust(&'a Adjustment<'a>),
    /// What follows `根据`; [`phrase::searches`](crate::phrase::searches) has at least one reading of it.
    Search(Phrase),
    /// `沉淀 … 到经验库`, with the words between.
    Store(Text),
    /// `适配 工作日/节假日`
    Scenarios(&'a [Text]),
    /// `使用经验 "…"`
    UseExperience(Text),
    /// `新增规则 When …`
    AddRule(&'a Rule<'a>),
    /// `淘汰 规则名`
    Retire(Word),
}

/// `修正 加热权重[2] +0.02`
#[derive(Clone, Copy, Debug)]
pub struct Adjustment<'a> {
    /// `加热权重`; see [`phrase::adjustments`](crate::phrase::adjustments).
    pub subject: Phrase,
    pub index: Option<Count>,
    pub operator: Operator,
    pub amount: Expr<'a>,
}
