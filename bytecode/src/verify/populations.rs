//! What neighbours, births, deaths and moves demand of the populations that a row names. Its references exist.

use super::{Verdict, reaches, require};
use crate::{Action, Around, Image, Op, Row, StateId};

#[inline]
pub(super) fn concern(op: &Op) -> bool {
    matches!(op, Op::Neighbours(..) | Op::NeighbourCount | Op::Coordinate(..))
}

#[inline(never)]
pub(super) fn check(image: &Image, row: &Row) -> Verdict {
    row.shape.ops().try_for_each(|it| op(image, row, it))?;
    row.shape.all_actions().try_for_each(|(it, _)| action(image, row, it))
}

fn op(image: &Image, row: &Row, op: &Op) -> Verdict {
    let (own, is_grid) = (row.shape.scope, |scope| image.grid(scope).is_some());
    let fits = match *op {
        Op::Neighbours(Around::At(offsets), field) => {
            is_grid(image.scope(row.id(field))) && offsets.iter().all(|it| it.unsigned_abs() <= Around::FARTHEST)
        }
        Op::Neighbours(_, field) => image.scope(row.id(field)).is_some(),
        Op::NeighbourCount => own.is_some(),
        Op::Coordinate(grid, _) => is_grid(Some(row.id(grid))) && reaches(image, own, Some(row.id(grid))),
        _ => true,
    };
    require(fits, "it reads the neighbours or the place of what has none")
}

fn action(image: &Image, row: &Row, action: &Action) -> Verdict {
    let Some(state): Option<StateId> = action.population().map(|at| row.id(at)) else { return Ok(()) };
    let (own, parent, is_open) = (row.shape.scope, image.parent(state), image.ceiling(Some(state)).is_some());
    let fits = match action {
        Action::Spawn { values, .. } => {
            let mut fields = values.iter().map(|&(field, _)| image.field(row.id(field)));
            is_open && reaches(image, own, parent) && fields.all(|it| it.state == state && it.role.is_settable())
        }
        Action::Move { toward, .. } => {
            own == Some(state)
                && parent.is_some()
                && toward.is_none_or(|(field, _)| image.scope(row.id(field)) == parent)
        }
        _ => is_open && own == Some(state),
    };
    require(fits, "it adds, removes or moves an instance that it cannot")
}
