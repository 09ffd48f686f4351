//! Takes units one by one, finds or builds the template of each, and hands that to a sink with the unit's arguments.

use foldhash::HashMap;
use smallvec::SmallVec;
use worldscript_bytecode::{PatchTable, Settings};

use super::builder::Drafts;
use super::prefetch::{AHEAD, prefetch_units};
use super::template::Arguments;
use super::unit::Pattern;
use super::{Builder, Context, Template, Unit};

/// This bounds the memory that templates take.
const MOST_TEMPLATES: usize = 1 << 13;

/// What lowering reuses, for one program.
#[derive(Default)]
pub(crate) struct Workspace {
    /// Those under which the templates were built.
    settings: Settings,
    /// `None` where the units of a pattern turned out to need a template each.
    templates: HashMap<Pattern, Option<Template>>,
    latest: Template,
    arguments: Arguments,
    spare: Drafts,
}

impl Workspace {
    pub(super) fn forget_templates(&mut self) {
        self.templates.clear();
    }
}

/// Where lowered jobs go.
pub(crate) trait Sink {
    /// The arguments have all the numbers that the template needs, and only the unit's own ids.
    fn take(&mut self, unit: Unit, template: &mut Template, arguments: &mut Arguments);

    /// Says that these units come next.
    fn prefetch(&self, _: &[Unit]) {}
}

pub(crate) struct Driver<'a, S> {
    cx: Context<'a>,
    workspace: &'a mut Workspace,
    /// When only the settings have changed, a table with the old ones.
    former: Option<&'a PatchTable>,
    sink: S,
}

impl<'a, S: Sink> Driver<'a, S> {
    pub fn new(cx: Context<'a>, workspace: &'a mut Workspace, sink: S) -> Self {
        let settings = cx.patches.settings(cx.program);
        if std::mem::replace(&mut workspace.settings, settings) != settings {
            workspace.forget_templates();
        }
        Self { cx, workspace, former: None, sink }
    }

    /// Leaves out numbers that are sure to be as they were with this table. The workspace must be a new one.
    pub fn differing_from(self, former: &'a PatchTable) -> Self {
        Self { former: Some(former), ..self }
    }

    /// Units that are `in_order` follow each other as the image lists them.
    pub fn units(&mut self, mut units: impl Iterator<Item = Unit>, in_order: bool) {
        loop {
            let few: SmallVec<[Unit; AHEAD]> = units.by_ref().take(AHEAD).collect();
            prefetch_units(self.cx, &few, in_order);
            if !in_order {
                self.sink.prefetch(&few);
            }
            few.iter().for_each(|&unit| self.unit(unit));
            if few.len() < AHEAD {
                return;
            }
        }
    }

    #[inline]
    fn unit(&mut self, unit: Unit) {
        let Workspace { templates, latest, arguments, spare, .. } = &mut *self.workspace;
        let (cx, has_room) = (self.cx, templates.len() < MOST_TEMPLATES);
        let pattern = unit.arguments(cx, arguments);
        let mut build = |cx, template: &mut Template| {
            unit.describe(&mut Builder::new(cx, (unit.subject(), arguments), template, spare));
        };
        let template = match pattern.map(|pattern| (pattern, templates.get_mut(&pattern))) {
            Some((_, Some(Some(template)))) => template,
            Some((pattern, None)) if has_room => {
                build(cx, latest);
                if let Some(patches) = self.former {
                    let mut former = Template::default();
                    build(Context { patches, ..cx }, &mut former);
                    latest.compare_with(&former, arguments.numbers.len());
                }
                let shared = (!latest.is_specific).then(|| std::mem::take(latest));
                templates.entry(pattern).or_insert(shared).as_mut().unwrap_or(latest)
            }
            _ => {
                let builder = Builder::new(cx, (unit.subject(), arguments), latest, spare);
                unit.describe(&mut builder.only_for(arguments));
                latest
            }
        };
        template.calculate(cx.precision(), &mut arguments.numbers);
        self.sink.take(unit, template, arguments);
    }
}
