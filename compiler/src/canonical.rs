//! Takes the last traces of the source's order out of the image.

use worldscript_bytecode::{RefKind, ShapeId};

use crate::compiler::Compiler;

const UNUSED: u32 = u32::MAX;

impl Compiler<'_> {
    /// Numbers the shapes, and the texts that rows refer to, by their first use in the sorted rows.
    pub fn canonicalise(&mut self) {
        let mut shapes = std::mem::take(&mut self.image.shapes);
        let outlines: Vec<_> =
            shapes.iter().map(|shape| (shape.refs.len(), shape.refs.contains(&RefKind::Text))).collect();
        let (mut renumbered, mut used) = (vec![UNUSED; shapes.len()], 0);
        let mut tables = [&mut self.image.rules, &mut self.image.formulas].map(std::mem::take);
        for table in &mut tables {
            let mut start = 0;
            for shape in &mut table.shapes {
                let (length, has_texts) = outlines[shape.index()];
                if has_texts {
                    for (id, _) in table.refs[start..]
                        .iter_mut()
                        .zip(&shapes[shape.index()].refs)
                        .filter(|(_, kind)| **kind == RefKind::Text)
                    {
                        *id = self.text(self.labels[*id as usize]).0;
                    }
                }
                start += length;
                if renumbered[shape.index()] == UNUSED {
                    renumbered[shape.index()] = used;
                    used += 1;
                }
                *shape = ShapeId(renumbered[shape.index()]);
            }
        }
        // In place, since a varied program's shapes outweigh its source. Every shape has a row.
        for at in 0..shapes.len() {
            while renumbered[at] as usize != at {
                let to = renumbered[at] as usize;
                shapes.swap(at, to);
                renumbered.swap(at, to);
            }
        }
        self.image.shapes = shapes;
        [self.image.rules, self.image.formulas] = tables;

        let mut clashes = std::mem::take(&mut self.unit_clashes);
        clashes.sort_unstable();
        clashes.dedup();
        self.image.unit_clashes = clashes.into_iter().map(|words| self.text(words)).collect();
    }
}
