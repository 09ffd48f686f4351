//! Track, Link and Evolve.

use super::*;
use crate::Span;

/// `Track 水位 持续12个Tick:`
#[derive(Clone, Copy, Debug)]
pub struct Track<'a> {
    /// The first line.
    pub span: Span,
    pub field: Path,
    pub window: Length,
    pub items: &'a [TrackItem<'a>],
}

#[derive(Clone, Copy, Debug)]
pub enum TrackItem<'a> {
    /// `拟合 …`, `计算 …` or `识别 …`, with the rest of the line.
    Label(Analysis, Text),
    /// `推演 3个Tick走势`
    Horizon(Length),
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
    Every(Length),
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
    Search(&'a Search<'a>),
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

/// `根据 … 回看500个Tick`
#[derive(Clone, Copy, Debug)]
pub struct Search<'a> {
    pub goal: Goal<'a>,
    pub window: Option<Length>,
}

/// What a search lessens, and with which numbers.
#[derive(Clone, Copy, Debug)]
pub enum Goal<'a> {
    /// `温度偏差修正步长`; [`phrase::searches`](crate::phrase::searches) has at least one reading of it.
    Deviation(Phrase),
    /// `(误差) 修正 增益, 加热.权重`
    Expression { loss: Expr<'a>, keys: &'a [Key] },
}

/// `加热权重[2]`
#[derive(Clone, Copy, Debug)]
pub struct Key {
    /// See [`phrase::adjustments`](crate::phrase::adjustments).
    pub subject: Phrase,
    pub index: Option<Count>,
}

/// `修正 加热权重[2] +0.02`
#[derive(Clone, Copy, Debug)]
pub struct Adjustment<'a> {
    pub key: Key,
    pub operator: Operator,
    pub amount: Expr<'a>,
}
