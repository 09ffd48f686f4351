//! How the disassembler writes instructions and actions: `r` is a register, `@` a reference and `#` a number.

use std::fmt::{Debug, Display, Formatter, Result};

use crate::{Action, Basis, Direction, Num, Op, Payload, Place, Ref, Reg, Softness, Timing, Verb};

/// A mnemonic is the name of its variant, in lower case.
pub(crate) fn mnemonic(variant: impl Debug) -> String {
    format!("{variant:?}").chars().take_while(char::is_ascii_alphabetic).collect::<String>().to_lowercase()
}

impl Display for Reg {
    fn fmt(&self, out: &mut Formatter) -> Result {
        write!(out, "r{}", self.0)
    }
}

impl Display for Ref {
    fn fmt(&self, out: &mut Formatter) -> Result {
        write!(out, "@{}", self.0)
    }
}

impl Display for Num {
    fn fmt(&self, out: &mut Formatter) -> Result {
        write!(out, "#{}", self.0)
    }
}

impl Display for Place {
    fn fmt(&self, out: &mut Formatter) -> Result {
        write!(out, "{}", self.field)?;
        self.instance.map_or(Ok(()), |instance| write!(out, "[{instance}]"))
    }
}

impl Display for Softness {
    fn fmt(&self, out: &mut Formatter) -> Result {
        out.write_str("R")?;
        self.ordinal.map_or(Ok(()), |ordinal| write!(out, "{ordinal}"))?;
        write!(out, "={}", mnemonic(self.basis))?;
        if let Basis::Span(at) | Basis::Slope(at) = self.basis { write!(out, "({at})") } else { Ok(()) }
    }
}

impl Display for Op {
    fn fmt(&self, out: &mut Formatter) -> Result {
        out.write_str(&match self {
            Op::Arithmetic(operator, ..) => mnemonic(operator),
            Op::Compare(comparator, ..) => mnemonic(comparator),
            Op::ErrorRate { mistake, .. } => mnemonic(mistake),
            Op::Distance { similar: true, .. } => "similarity".to_owned(),
            Op::Within { outside: true, .. } => "outside".to_owned(),
            _ => mnemonic(self),
        })?;
        for (nth, operand) in self.operands().enumerate() {
            write!(out, " {operand}{}", if matches!(self, Op::Fuse(parts) if parts[nth].1) { "↓" } else { "" })?;
        }
        match *self {
            Op::Number(at) | Op::WideNumber(at) => write!(out, " {at}"),
            Op::Parameter(at) | Op::Event(at) | Op::Score(at) => write!(out, " {at}"),
            Op::Field(place) => write!(out, " {place}"),
            Op::Gauge(gauge) => write!(out, " {}", gauge.english()),
            Op::Trend(track, projection) => write!(out, " {track} {}", projection.english()),
            Op::Query(kind, level) => write!(out, " {kind} {}", level.english()),
            Op::Forecast(at, ticks) | Op::ErrorRate { event: at, ticks, .. } => write!(out, " {at} ticks={ticks}"),
            Op::Past(place, ticks) => write!(out, " {place} ticks={ticks}"),
            Op::Smooth(_, ticks) => write!(out, " ticks={ticks}"),
            Op::Compare(.., softness) | Op::Within { softness, .. } => write!(out, " {softness}"),
            _ => Ok(()),
        }
    }
}

impl Display for Action {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match *self {
            Action::Modify(modification) => {
                let verb = match modification.verb {
                    Verb::Add(Direction::Up) => "raise",
                    Verb::Add(Direction::Down) => "lower",
                    Verb::Multiply(Some(Direction::Up)) => "grow",
                    Verb::Multiply(Some(Direction::Down)) => "shrink",
                    Verb::Multiply(None) => "scale",
                    Verb::Set => "set",
                };
                write!(out, "{verb} {} {}", modification.target, modification.amount)?;
                match modification.timing {
                    Timing::Now => Ok(()),
                    Timing::Feedback => out.write_str(" feedback"),
                    Timing::Delayed { shortest, longest, gain } => {
                        write!(out, " delay={shortest}~{longest}")?;
                        gain.map_or(Ok(()), |at| write!(out, " gain={at}"))
                    }
                }
            }
            Action::Emerge { event, ref payload } => {
                write!(out, "emerge {event}")?;
                payload.iter().try_for_each(|entry| match entry.value {
                    Payload::Value(reg) => write!(out, " {}={reg}", entry.key),
                    Payload::Text(text) => write!(out, " {}={text}", entry.key),
                    Payload::Instance(state) => write!(out, " {}=instance({})", entry.key, state.0),
                })
            }
            Action::Mark(text) | Action::Recall(text) => write!(out, "{} {text}", mnemonic(self)),
            Action::Record(recording) => {
                let (level, priority) = (recording.level.english(), recording.priority.english());
                write!(out, "record {} type={} level={level}", recording.deviation, recording.kind)?;
                write!(out, " priority={priority} radius={}", recording.radius)
            }
            Action::Cancel { rule, factor } => {
                write!(out, "cancel {rule}")?;
                factor.map_or(Ok(()), |at| write!(out, " factor={at}"))
            }
        }
    }
}
