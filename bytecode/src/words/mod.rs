//! Puts compiled rules back into the words of a source, with the numbers that they have now.

mod actions;
mod declarations;
mod expressions;
mod firing;

use std::sync::LazyLock;

use worldscript_stdlib::{Bilingual, Math, Precision, Setting, Term, Vocabulary};

pub use self::firing::{PartsNeeded, parts_needed};
use crate::{
    FieldId, FormulaId, Image, Num, Op, PatchTable, Program, Ref, Reg, Role, Row, RuleId, RuleSlot, Slot, in_english,
};

/// The language of keywords and built-in names. Declared names stay as they were declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    Chinese,
    English,
}

impl Spelling {
    pub(crate) fn pick(self, chinese: &'static str, english: &'static str) -> &'static str {
        if self == Self::Chinese { chinese } else { english }
    }

    pub(crate) fn choose(self, [chinese, english]: Bilingual) -> &'static str {
        self.pick(chinese, english)
    }

    pub fn of(self, word: impl Vocabulary) -> &'static str {
        self.choose(word.spellings())
    }
}

/// One rule or formula, ready to be put into words.
pub struct Words<'a> {
    image: &'a Image,
    row: Row<'a>,
    spelling: Spelling,
    patches: &'a PatchTable,
    owner: Owner,
    /// The slot of each number, or nothing if none can have been patched. The points of a field's curves are constants.
    slots: Vec<Option<RuleSlot>>,
}

/// Whose slots hold the row's patches.
#[derive(Clone, Copy)]
enum Owner {
    Nobody,
    Rule(RuleId),
    Field(FieldId),
}

impl Image {
    /// The spelling that suits the program's names, as an image does not record the one that its source used.
    pub fn spelling(&self) -> Spelling {
        // The signs of units, such as `°C` and `℃`, come before the CJK blocks and belong to both.
        const FIRST_CJK: char = '\u{2E80}';
        let start =
            &self.texts.joined[..self.texts.joined.char_indices().nth(256).map_or(self.texts.joined.len(), |it| it.0)];
        // The state of outside inputs has its Chinese name in every program.
        let mut letters = start.split(Term::Input.chinese()).flat_map(str::chars);
        if letters.all(|letter| letter < FIRST_CJK) { Spelling::English } else { Spelling::Chinese }
    }
}

impl Program {
    pub fn rule_words<'a>(&'a self, rule: RuleId, patches: &'a PatchTable) -> Words<'a> {
        let row = self.rule(rule);
        let slots = if patches.is_empty() { Vec::new() } else { row.shape.number_slots() };
        Words { patches, owner: Owner::Rule(rule), slots, ..Words::new(self, row) }
    }

    /// The formula of a field, if it is derived.
    pub fn field_words<'a>(&'a self, field: FieldId, patches: &'a PatchTable) -> Option<Words<'a>> {
        let Role::Derived(formula) = self.field(field).role else { return None };
        let mut slots = vec![None; self.formula(formula).shape.numbers as usize];
        (0..).zip(self.points(field)).for_each(|(nth, (_, at))| slots[at.index()] = Some(RuleSlot::Constant(nth)));
        Some(Words { owner: Owner::Field(field), slots, ..self.formula_words(formula, patches) })
    }

    pub fn formula_words<'a>(&'a self, formula: FormulaId, patches: &'a PatchTable) -> Words<'a> {
        Words { patches, ..Words::new(self, self.formula(formula)) }
    }
}

impl<'a> Words<'a> {
    /// A row as its source has it, with no patches and no name. The image must be one that the verifier would pass.
    pub fn new(image: &'a Image, row: Row<'a>) -> Self {
        static UNPATCHED: LazyLock<PatchTable> = LazyLock::new(PatchTable::default);
        Self { image, row, spelling: image.spelling(), patches: &UNPATCHED, owner: Owner::Nobody, slots: Vec::new() }
    }

    pub fn spelled(self, spelling: Spelling) -> Self {
        Self { spelling, ..self }
    }

    pub fn row(&self) -> Row<'a> {
        self.row
    }

    /// The strength from which the rule holds.
    pub fn threshold(&self) -> f64 {
        let own = self.own(RuleSlot::Threshold, self.row.shape.attributes.threshold);
        own.unwrap_or(self.patches.setting(self.image, Setting::Threshold))
    }

    /// The weights of the chain or fusion in a register.
    pub fn weights(&self, reg: Reg) -> Vec<f64> {
        let shape = self.row.shape;
        let is_outermost = shape.attributes.weighted == Some(reg);
        let own = |nth| is_outermost.then(|| self.own(RuleSlot::Weight(nth), shape.weight(reg, nth))).flatten();
        (0..shape.operands(reg).len() as u32).map(|nth| own(nth).unwrap_or(shape.default_weight(reg))).collect()
    }

    /// `R`, the distance over which the comparison in a register rises from 0 to 1 at one of its bounds.
    pub fn reference(&self, reg: Reg, bound: usize) -> f64 {
        let (setting, value) = (self.patches.setting(self.image, Setting::Reference), |limit| self.fixed_value(limit));
        let default = || self.image.default_reference(&self.row, (reg, bound), setting, |it| value(it).unwrap_or(0.0));
        self.own_reference(reg).unwrap_or_else(|| Precision::Double.tidy(default()))
    }

    /// The same where it is widest.
    pub fn widest_reference(&self, reg: Reg) -> f64 {
        (0..self.row.shape.operands(reg).len() - 1).map(|bound| self.reference(reg, bound)).fold(0.0, f64::max)
    }

    /// The value of a register that only a patch can change: a constant or a parameter, with or without a sign.
    pub fn fixed_value(&self, reg: Reg) -> Option<f64> {
        let op = self.row.shape.op(reg);
        if let Op::Parameter(at) = *op {
            let id = self.row.id(at);
            return Some(self.patches.get(Slot::Parameter(id)).unwrap_or(self.image.parameters[id.index()].value));
        }
        if *op == Op::Math(Math::Negate) {
            return self.fixed_value(self.row.shape.operands(reg)[0]).map(|value| -value);
        }
        op.constant().map(|at| self.number(at))
    }

    /// A number of the row, as a patch or else the source gives it.
    pub fn number(&self, at: Num) -> f64 {
        self.patch_of(at).unwrap_or_else(|| self.row.written(at))
    }

    fn numeral(&self, value: f64) -> String {
        numeral(value, self.image.precision)
    }

    fn patch_of(&self, at: Num) -> Option<f64> {
        self.patched((*self.slots.get(at.index())?)?)
    }

    fn patched(&self, slot: RuleSlot) -> Option<f64> {
        match (self.owner, slot) {
            (Owner::Rule(rule), _) => self.patches.get(Slot::Rule(rule, slot)),
            (Owner::Field(field), RuleSlot::Weight(nth)) => self.patches.get(Slot::Fusion(field, nth)),
            (Owner::Field(field), RuleSlot::Constant(nth)) => self.patches.get(Slot::Point(field, nth)),
            _ => None,
        }
    }

    /// An attribute that a patch or the source gives.
    fn own(&self, slot: RuleSlot, written: Option<Num>) -> Option<f64> {
        self.patched(slot).or_else(|| written.map(|at| self.row.written(at)))
    }

    fn own_reference(&self, reg: Reg) -> Option<f64> {
        let softness = self.row.shape.op(reg).softness()?;
        self.own(RuleSlot::Reference(softness.ordinal?), self.row.shape.reference(softness))
    }

    fn reference_name(&self, at: Ref, instance: Option<u32>) -> String {
        let name = self.image.reference_name(&self.row, at, instance);
        if self.spelling == Spelling::English { in_english(&name).into_owned() } else { name }
    }

    fn text(&self, at: Ref) -> &'a str {
        self.image.text(self.row.id(at))
    }
}

/// Without the noise that computing it may have left: to the digits of a 32-bit float, or else to 15.
fn numeral(value: f64, precision: Precision) -> String {
    let tidy = match precision {
        Precision::Single => precision.shortest(value),
        Precision::Double => format!("{value:.14e}").parse().unwrap_or(value),
    };
    (tidy + 0.0).to_string()
}

/// A text from an image, with nothing in it that a terminal would obey.
pub(crate) fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{FFFD}")
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", printable(text))
}

fn listed(items: impl IntoIterator<Item = String>, separator: &str) -> String {
    items.into_iter().collect::<Vec<_>>().join(separator)
}
