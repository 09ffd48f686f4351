//! Programs that are large in one way each.

use worldscript::Limits;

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
            true => {
                let actions = part.strip_prefix('~').map(|part| (part, Limits::default().actions as usize));
                let (part, most) = actions.unwrap_or((part, repeats));
                (0..repeats.min(most)).map(|at| numbered(part, at)).collect()
            }
            false => part.replace('$', &repeats.to_string()),
        });
        expanded.collect()
    }
}
