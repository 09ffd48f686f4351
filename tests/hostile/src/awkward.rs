//! Programs that are large in one way each.

pub struct Awkward {
    pub name: &'static str,
    pub compiles: bool,
    template: &'static str,
}

/// Those of `awkward.txt`, which explains its own notation.
pub fn awkward() -> impl Iterator<Item = Awkward> {
    include_str!("awkward.txt").split("\n== ").skip(1).filter_map(|section| {
        let (name, template) = section.split_once('\n')?;
        Some(Awkward { name, compiles: !name.starts_with('!'), template })
    })
}

impl Awkward {
    pub fn source(&self, repeats: usize) -> String {
        let numbered = |part: &str, at: usize| part.replace('#', &at.to_string()).replace('@', &(at + 1).to_string());
        let parts = self.template.split(['«', '»']).zip([false, true].into_iter().cycle());
        let expanded = parts.map(|(part, is_repeated)| match is_repeated {
            true => (0..repeats).map(|at| numbered(part, at)).collect(),
            false => part.replace('$', &repeats.to_string()),
        });
        expanded.collect()
    }
}
