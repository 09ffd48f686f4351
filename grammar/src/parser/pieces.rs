//! Parses a large source on several threads.
//!
//! Where one declaration ends is certain only to a lexer that has read all before it. So the cuts are guesses, and a
//! piece counts only if the piece before it ended exactly at its start.

use std::panic::resume_unwind;
use std::thread;

use bumpalo::Bump;

use super::build::Builder;
use super::{Parsed, parse, run};
use crate::Limits;
use crate::ast::{Declaration, Program};
use crate::lexer::Lexer;

/// Gives what [`parse`] would, with a thread for each of the `spare` arenas beside this one.
pub fn parse_in_pieces<'a>(source: &'a str, arena: &'a Bump, spare: &'a mut [Bump], limits: &Limits) -> Parsed<'a> {
    let (mut cuts, share) = (Vec::new(), source.len() / (spare.len() + 1));
    if source.len() as u64 <= limits.get(worldscript_stdlib::Limit::SourceBytes) {
        cuts.extend((1..=spare.len()).filter_map(|piece| Lexer::likely_cut(source, limits, piece * share)));
        cuts.dedup();
    }
    match (!cuts.is_empty()).then(|| declarations(source, arena, spare, limits, &cuts)).flatten() {
        Some(all) => {
            Parsed { program: Program { source, declarations: arena.alloc_slice_copy(&all) }, diagnostics: Vec::new() }
        }
        // How an error is told depends on what came before it.
        None => parse(source, arena, limits),
    }
}

/// `None` if there is an error, or a thread cannot be started.
fn declarations<'a>(
    source: &'a str,
    arena: &'a Bump,
    spare: &'a mut [Bump],
    limits: &Limits,
    cuts: &[usize],
) -> Option<Vec<Declaration<'a>>> {
    let piece = |arena: &'a Bump, start: usize, cut: Option<&usize>| {
        let mut lexer = Lexer::piece(source, limits, start, cut.copied());
        let mut builder = Builder::new(source, arena, limits.height);
        run(&mut lexer, &mut builder).ok().map(|_| (builder.into_declarations(), lexer.is_at_cut()))
    };
    thread::scope(|scope| {
        let start = |(nth, (arena, &start)): (usize, (&'a mut Bump, &usize))| {
            thread::Builder::new().spawn_scoped(scope, move || piece(arena, start, cuts.get(nth + 1))).ok()
        };
        let helpers: Vec<_> = spare.iter_mut().zip(cuts).enumerate().map(start).collect();
        let (mut all, mut is_at_cut) = piece(arena, 0, cuts.first())?;
        for helper in helpers {
            if is_at_cut {
                let more;
                (more, is_at_cut) = helper?.join().unwrap_or_else(|panic| resume_unwind(panic))?;
                all.extend(more);
            }
        }
        Some(all)
    })
}
