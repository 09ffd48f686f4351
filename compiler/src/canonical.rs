//! Takes the last traces of the source's order out of the image.

use worldscript_bytecode::{RefKind, ShapeId};

use crate::compiler::Compiler;

impl Compiler<'_> {
    /// Numbers the shapes, and the texts that rows refer to, by their first use in the sorted rows.
    pub fn canonicalise(&mut self) {
        let mut found = std::mem::take(&mut self.image.shapes);
        let mut renumbered = vec![None; found.len()];
        self.image.shapes.reserve_exact(found.len());
        let mut tables = [&mut self.image.rules, &mut self.image.formulas].map(std::mem::take);
        for table in &mut tables {
            let mut refs = table.refs.iter_mut();
            for shape in &mut table.shapes {
                *shape = *renumbered[shape.index()].get_or_insert_with(|| {
                    self.image.shapes.push(std::mem::take(&mut found[shape.index()]));
                    ShapeId(self.image.shapes.len() as u32 - 1)
                });
                for (at, id) in refs.by_ref().take(self.image.shapes[shape.index()].refs.len()).enumerate() {
                    if self.image.shapes[shape.index()].refs[at] == RefKind::Text {
                        *id = self.text(self.labels[*id as usize]).0;
                    }
                }
            }
        }
        [self.image.rules, self.image.formulas] = tables;

        let mut clashes = std::mem::take(&mut self.unit_clashes);
        clashes.sort_unstable();
        clashes.dedup();
        self.image.unit_clashes = clashes.into_iter().map(|words| self.text(words)).collect();
    }
}
