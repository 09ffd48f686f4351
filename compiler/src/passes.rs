//! The order of the passes.

use crate::context::Context;
use crate::module::Module;
use crate::outline::Outline;
use crate::rows::Rows;
use crate::{canonical, computed, declare, evolve, links, notes, rules, settings, tracks};

/// Stops at the points past which an error would cause false ones, and then leaves the module unfinished.
pub fn run<'a>(cx: &'a Context<'a>, outline: &Outline<'a>) -> Module<'a> {
    let mut module = Module::default();
    let precision = settings::read(cx, &mut module, &outline.settings);
    let derived = declare::all(cx, &mut module, outline);
    if cx.report().has_errors() {
        return module;
    }
    let predictions = tracks::declare(cx, &mut module, &outline.tracks);
    links::compile(cx, &mut module, &outline.links);
    evolve::import(cx, &mut module.image, &outline.imports);
    let sites = rules::name(cx, &mut module, outline, predictions);
    let mut rows = Rows::new(&module.image);
    module.image.computed = computed::derive(module.lookup(cx), &mut rows, &derived);
    let Some(ids) = rules::compile(cx, &mut module, &mut rows, &sites) else { return module };
    let evolved = evolve::compile(cx, &mut module, &mut rows, &outline.evolves, (&sites, &ids));
    rules::check_queries(module.lookup(cx), &rows);
    canonical::finish(cx, &mut module, rows, precision);
    if cx.options().verbose && !cx.report().has_errors() {
        notes::take(module.lookup(cx), (&sites, &ids), evolved);
    }
    module
}
