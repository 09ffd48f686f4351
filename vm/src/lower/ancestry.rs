//! An instance of an open population may have no parent, and then waits in whatever reads one.

use worldscript_bytecode::Scope;
use worldscript_lanes::Val;

use super::Builder;
use crate::key::Key;

/// Adds to `ready` that the instance in hand has its ancestor of this scope, unless it is sure to.
pub(super) fn with_ancestor(b: &mut Builder, ready: Option<Val>, ancestor: Scope) -> Option<Val> {
    let (program, own) = (b.cx.program, b.scope());
    program.loose_links(own, ancestor).fold(ready, |ready, state| {
        let has_parent = b.var(Key::HasParent(state), Some(state));
        let has_parent = b.load(has_parent);
        Some(b.both(ready, has_parent))
    })
}
