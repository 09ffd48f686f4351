//! `配置 [...]`.

use worldscript_bytecode::Precision;
use worldscript_grammar::ast::{self, Attribute};
use worldscript_grammar::message;
use worldscript_stdlib::{Bilingual, Setting, Term, Vocabulary};

use crate::attributes::{Attributes, Given};
use crate::context::Context;
use crate::diagnostics::Checked;
use crate::literal;
use crate::module::Module;
use crate::names::Lookup;

/// What `配置` can give.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Key {
    Patchable(Setting),
    Precision,
    Tick,
}

impl Vocabulary for Key {
    fn words() -> impl Iterator<Item = Self> + Clone {
        Setting::words().map(Self::Patchable).chain([Self::Precision, Self::Tick])
    }

    fn spellings(self) -> Bilingual {
        match self {
            Self::Patchable(setting) => setting.spellings(),
            Self::Precision => Term::Precision.spellings(),
            Self::Tick => Term::Tick.spellings(),
        }
    }

    fn meaning(self) -> &'static str {
        match self {
            Self::Patchable(setting) => setting.meaning(),
            Self::Precision => Term::Precision.meaning(),
            Self::Tick => Term::Tick.meaning(),
        }
    }
}

/// Puts the settings into the image. Returns the precision, if the options or the source choose one.
pub fn read<'a>(cx: &'a Context<'a>, module: &mut Module<'a>, lines: &[&'a ast::Settings<'a>]) -> Option<Precision> {
    let given = values(module.lookup(cx), lines.iter().flat_map(|line| line.attributes));
    let (settings, precision) = cx.report().take(given).unwrap_or_default();
    let precision = cx.options().precision.or(precision);
    // Until the default is known, only ranges need a precision, and a program that has one takes 64 bits.
    (module.image.settings, module.image.precision) = (settings, precision.unwrap_or(Precision::Double));
    precision
}

type Values = (Vec<(Setting, f64)>, Option<Precision>);

fn values<'a>(names: Lookup<'_, 'a>, written: impl Iterator<Item = &'a Attribute<'a>>) -> Checked<Values> {
    let (given, mut settings) = (Attributes::called(names, written, || message!("setting", "配置项"))?, Vec::new());
    for setting in Setting::ALL {
        let (low, high) = setting.bounds().into_inner();
        let value = given.read(Key::Patchable(setting), |it| match setting.is_whole() {
            true => it.count(low as u32..=high as u32).map(f64::from),
            false => it.number(low..=high),
        })?;
        let value = match (setting, given.get(Key::Tick), given.get(Key::Patchable(setting))) {
            (Setting::TickSeconds, Some(one), Some(other)) => {
                return Err(names.cx.given_twice(one.span(), other.span()));
            }
            (Setting::TickSeconds, Some(tick), None) => Some(literal::duration(names.cx, tick.value()?, low..=high)?),
            _ => value,
        };
        settings.extend(value.map(|value| (setting, value)));
    }
    let precision = |it: Given| {
        let bits = it.number(f64::MIN..=f64::MAX).ok().and_then(Precision::from_bits);
        bits.ok_or(names.cx.expected(it.value()?.span, message!("`32` or `64`", " `32` 或 `64`")))
    };
    Ok((settings, given.read(Key::Precision, precision)?))
}
