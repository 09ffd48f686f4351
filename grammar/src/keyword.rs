//! Every keyword and fixed phrase of the language, in Chinese and in English.

use crate::Language;

/// One row of [`KEYWORDS`].
#[derive(Clone, Copy, Debug)]
pub struct KeywordEntry {
    pub keyword: Keyword,
    /// The usual spelling first, here and in `english`.
    pub chinese: &'static [&'static str],
    pub english: &'static [&'static str],
    /// The spellings that can never be a name. The others are keywords only in their place in a line.
    pub reserved: &'static [&'static str],
    pub meaning: &'static str,
}

macro_rules! keywords {
    ($($name:ident $chinese:tt $english:tt $(reserved $reserved:tt)? $meaning:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Keyword { $(#[doc = $meaning] $name),* }

        /// The whole vocabulary, in the order of [`Keyword`].
        pub const KEYWORDS: &[KeywordEntry] = &[$(KeywordEntry {
            keyword: Keyword::$name,
            chinese: &$chinese,
            english: &$english,
            reserved: keywords!(@list $($reserved)?),
            meaning: $meaning,
        }),*];
    };
    (@list) => { &[] };
    (@list $list:tt) => { &$list };
}

keywords! {
    State ["状态"] ["State"] reserved ["State"] "Declares a state and its fields.";
    Micro ["微域"] ["micro"] reserved ["微域"] "The finest domain.";
    Meso ["中域"] ["meso"] reserved ["中域"] "The middle domain, and the default.";
    Macro ["宏域"] ["macro"] reserved ["宏域"] "The coarsest domain.";
    Of ["属于"] ["of"] "Names the parent of a population.";
    Parameter ["参数"] ["Param", "Parameter"] "Declares a named number that can be patched.";
    Settings ["配置"] ["Settings"] "Gives settings, which the image keeps.";
    ImportExperience ["导入经验库"] ["import experience"] "Reads an experience library when compiling.";
    Import ["导入"] ["import"] "Adds the declarations of another file.";
    As ["作为"] ["as"] "Names a copy of an imported file.";

    When ["当"] ["When"] reserved ["当", "When"] "Starts a rule.";
    If ["若"] ["if"] reserved ["若", "if"] "Starts a rule.";
    Then ["则"] ["then"] reserved ["则", "then"] "Ends a rule's condition, as a colon does.";
    Else ["否则"] ["else"] reserved ["否则", "else"] "Starts the actions for when the rule does not hold.";
    Until ["直到"] ["until"] reserved ["直到", "until"] "Keeps a rule holding until another condition does.";
    And ["并且"] ["and"] reserved ["并且", "and"] "The weakest of conditions: every one must hold.";
    Chain ["且"] ["&"] reserved ["且"] "The weighted sum of conditions: a vote.";
    Or ["或"] ["or"] reserved ["或", "or"] "The strongest of conditions.";
    Not ["非"] ["not"] reserved ["非", "not"] "One minus a condition.";
    In ["在"] ["in"] reserved ["在", "in"] "Inside an interval.";
    NotIn ["不在"] ["not in"] reserved ["不在", "not in"] "Outside an interval.";

    Emerge ["涌现"] ["emerge"] reserved ["涌现"] "Raises an event.";
    Raise ["提升", "上升", "升级"] ["raise"] "Moves a field up.";
    Lower ["降低", "下降"] ["lower"] "Moves a field down.";
    Set ["设置为"] ["set"] "Moves a field towards a value.";
    Delay ["延迟→"] ["delay→"] "Makes a change, or raises an event, some Ticks later.";
    Feedback ["反馈→"] ["feedback→"] "Makes a change that weakens as stability falls.";
    Cancel ["取消"] ["cancel"] "Drops or scales a rule's delayed changes.";
    Deviation ["偏差"] ["deviation"] reserved ["偏差"] "Records a deviation.";
    Mark ["标记"] ["mark"] "Writes a mark to the event stream.";
    UseExperience ["使用经验"] ["use_experience", "use experience"] "Proposes the values of a stored experience.";
    Spawn ["诞生"] ["spawn"] "Adds an instance to a population.";
    Remove ["消亡"] ["remove"] "Removes the instance that the rule is running for.";
    Move ["迁移"] ["move"] "Moves that instance to a neighbour of its parent.";
    Toward ["朝向"] ["toward", "towards"] "Names the field by which a move chooses the neighbour.";
    Ticks ["个Tick", "Tick"] ["ticks", "tick"] "Follows a number of Ticks.";

    Flow ["流动"] ["Flow"] "Moves an amount from one field to another on each Tick.";

    Track ["跟踪"] ["Track"] reserved ["Track"] "Follows the trend of a field.";
    For ["持续"] ["for"] reserved ["持续"] "Gives the window of a Track, or how long a condition must hold.";
    Fit ["拟合"] ["fit"] "Labels the fitted curve.";
    Compute ["计算"] ["compute"] "Labels the rate or the acceleration.";
    Detect ["识别"] ["detect"] "Labels the turning point.";
    Project ["推演"] ["project"] "Sets how far a Track predicts.";
    TicksOfTrend ["个Tick走势", "Tick走势", "个Tick"] ["ticks", "tick"] "Follows the number after `project`.";
    IfPredicted ["若预测"] ["if predicted"] "Starts a rule that reads the prediction.";
    OfTrend ["走势"] ["ahead"] "May follow the duration after `project`.";
    Ahead ["提前"] ["ahead"] "Acts on a prediction, so many Ticks ahead if a number follows.";

    Link ["联动"] ["Link"] reserved ["Link"] "Couples two levels.";
    Aggregate ["聚合→"] ["aggregate→"] "From a finer level to a coarser one.";
    Constrain ["约束→"] ["constrain→"] "From a coarser level to a finer one.";

    Evolve ["演化"] ["Evolve"] reserved ["Evolve"] "Lets the numbers of a rule or parameter evolve.";
    Every ["每"] ["every"] "Gives the period of an Evolve block.";
    TicksIterate ["个Tick迭代", "Tick迭代"] ["ticks", "tick"] "Follows the number after `every`.";
    Continuously ["持续迭代"] ["continuously"] "Evolves on every Tick.";
    ThenIterate ["时迭代"] ["iterate"] "Ends the condition of an Evolve block.";
    Adjust ["修正"] ["adjust"] reserved ["修正"] "Proposes a change to a number.";
    Using ["根据"] ["using"] "Searches for the numbers that lessen a deviation or an expression.";
    Over ["回看"] ["over"] "Gives how much of the past a search replays.";
    Past ["历史"] ["past"] "May precede the deviation after `using`.";
    Threshold ["阈值"] ["threshold"] "A rule's emergence threshold.";
    Weight ["权重"] ["weight", "weights"] "The weights of a chain.";
    Coefficient ["系数"] ["coefficient", "coefficients"] "A rule's amounts, or the weight of a link or fusion.";
    Amount ["幅度"] ["amount", "amounts"] "A rule's amounts.";
    Constant ["常数"] ["constant", "constants"] "The numbers of a rule's condition.";
    Step ["步长"] ["step"] "A rule's amounts, in a search.";
    Rule ["规则"] ["rule"] "May end the target of an Evolve block.";
    Store ["沉淀"] ["store"] reserved ["沉淀"] "Keeps the current numbers as an experience.";
    ToLibrary ["到经验库"] ["to library"] "May end a `store` line.";
    Adapt ["适配"] ["adapt"] "Keeps one set of numbers for each scenario.";
    AddRule ["新增规则"] ["add rule"] "Proposes switching a rule on.";
    Retire ["淘汰"] ["retire"] "Proposes switching a rule off.";

    Priority ["优先级"] ["priority"] reserved ["优先级"] "An attribute of a deviation.";
    Radius ["扩散半径"] ["radius"] reserved ["扩散半径"] "An attribute of a deviation.";
    Library ["经验库"] ["experience"] reserved ["经验库"] "A built-in state.";
    Converge ["收敛"] ["converge"] reserved ["收敛"] "Reserved, with no use of its own.";
    Iterate ["迭代"] ["iterate"] reserved ["迭代"] "Part of every schedule, and may follow the duration after `every`.";
    Domain ["域"] ["domain"] reserved ["域"] "Reserved, with no use of its own.";
}

impl Keyword {
    pub const fn entry(self) -> &'static KeywordEntry {
        &KEYWORDS[self as usize]
    }

    /// The usual spelling.
    pub fn spelling(self, language: Language) -> &'static str {
        match language {
            Language::English => self.entry().english[0],
            Language::Chinese => self.entry().chinese[0],
        }
    }

    /// Whether `text` is this keyword, in any spelling, case or width.
    pub fn is(self, text: &str) -> bool {
        self.strip_prefix(text) == Some("")
    }
}
