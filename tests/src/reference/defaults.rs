//! What the language settles for a field or a comparison from the program around it.

use worldscript_stdlib::Projection;

use crate::model::{Expr, Field, Function, Gather, Math, Program, Role, WORLD};

/// How a field behaves.
#[derive(Clone, Copy)]
pub(super) struct Behaviour {
    /// Whether it waits for its first reading.
    pub is_sensor: bool,
    pub has_delta_max: bool,
    pub sums: bool,
}

pub(super) fn behaviours(program: &Program) -> Vec<Behaviour> {
    let mut are_written = vec![false; program.fields.len()];
    let modified = program.rules.iter().flat_map(|rule| rule.modifications()).map(|change| change.target.field);
    modified.chain(program.constraints.iter().map(|link| link.target)).for_each(|field| are_written[field] = true);
    let ends =
        Vec::from_iter(program.flows().flat_map(|(_, flow)| [flow.from, flow.to]).flatten().map(|end| end.field));
    let behaviour = |(index, field): (usize, &Field)| {
        let (is_written, sums) = (are_written[index] || ends.contains(&index), field.sums || ends.contains(&index));
        let is_quantity = field.scale.is_quantity();
        let is_reading = matches!(field.role, Role::Plain) && !is_written && (is_quantity || field.state != WORLD);
        let slews = match &field.role {
            Role::Outside | Role::Flow(_) => false,
            Role::Plain => !(is_reading || is_quantity && sums),
            Role::Aggregated(_) => !is_quantity,
            Role::Derived { formula, .. } => !is_quantity && !is_all_sharp(program, formula, true),
        };
        Behaviour {
            is_sensor: matches!(field.role, Role::Outside) || is_reading && !field.has_initial(),
            has_delta_max: field.delta_max.is_some() || slews && !field.scale.is_open(),
            sums,
        }
    };
    program.fields.iter().enumerate().map(behaviour).collect()
}

/// Whether a formula is only sharp comparisons. Without votes, it is then 0 or 1, and so is its field.
fn is_all_sharp(program: &Program, expr: &Expr, may_vote: bool) -> bool {
    match expr {
        Expr::Field(place) => match &program.fields[place.field] {
            Field { role: Role::Derived { formula, .. }, delta_max: None, .. } => is_all_sharp(program, formula, false),
            _ => false,
        },
        Expr::Apply(Function::Compare(_), sides) => {
            let is_at_an_end = |bound| matches!(limit(sides, bound), Some(Expr::Number(0.0 | 1.0)));
            sides.iter().any(|side| shows_quantity(program, side)) || (1..sides.len()).all(is_at_an_end)
        }
        Expr::Apply(Function::Chain, _) if !may_vote => false,
        Expr::Apply(Function::Not | Function::Any | Function::All | Function::Chain, parts) => {
            parts.iter().all(|part| is_all_sharp(program, part, may_vote))
        }
        _ => false,
    }
}

/// Whether it reads a quantity, other than through a \[0,1\] function or a comparison.
pub(crate) fn shows_quantity(program: &Program, expr: &Expr) -> bool {
    match expr {
        Expr::Gauge(gauge) => gauge.is_counter(),
        Expr::Trend(_, Projection::Confidence | Projection::Turn) => false,
        Expr::Apply(Function::Math(math), operands) if gives_degree(*math, operands) => false,
        Expr::Apply(Function::Math(math), _) if math.definition().is_quantity => true,
        Expr::Neighbours(_, Gather::Sum) | Expr::Count(_) => true,
        Expr::Apply(Function::Choose | Function::Curve | Function::Random | Function::Normal, _) => true,
        Expr::Apply(Function::Math(_) | Function::Smooth(_), operands) => {
            operands.iter().any(|operand| shows_quantity(program, operand))
        }
        _ => program
            .field_read(expr)
            .and_then(|place| program.fields.get(place.field))
            .is_some_and(|it| it.scale.is_quantity()),
    }
}

/// The number or parameter against which a degree stands alone, at one bound of a comparison of degrees.
pub(super) fn limit(sides: &[Expr], bound: usize) -> Option<&Expr> {
    let is_fixed = |side: &Expr| matches!(side, Expr::Number(_) | Expr::Parameter(_));
    let pairs = [(&sides[0], &sides[bound]), (&sides[bound], &sides[0])];
    pairs.into_iter().find(|(degree, limit)| stands_alone(degree) && is_fixed(limit)).map(|(_, limit)| limit)
}

fn stands_alone(expr: &Expr) -> bool {
    match expr {
        Expr::Number(_) | Expr::Parameter(_) | Expr::Trend(_, Projection::Rate | Projection::Acceleration) => false,
        Expr::Apply(Function::Math(math), operands) => gives_degree(*math, operands),
        Expr::Apply(Function::Smooth(_), operands) => stands_alone(&operands[0]),
        _ => true,
    }
}

fn gives_degree(math: Math, operands: &[Expr]) -> bool {
    math == Math::Normalise
        || math == Math::Saturate && matches!(operands, [_, Expr::Number(0.0..=1.0), Expr::Number(0.0..=1.0)])
}
