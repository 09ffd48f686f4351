/// Declares an enum of built-in names. Each variant's doc comment is also its entry in the user's reference.
macro_rules! vocabulary {
    (
        $(#[$meta:meta])*
        pub enum $name:ident { $($(#[doc = $doc:literal])+ $variant:ident = $chinese:literal | $english:literal,)+ }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        pub enum $name { $($(#[doc = $doc])+ $variant,)+ }

        impl $name {
            pub const ALL: [Self; [$($english),+].len()] = [$(Self::$variant),+];

            pub const fn chinese(self) -> &'static str {
                match self { $(Self::$variant => $chinese,)+ }
            }

            pub const fn english(self) -> &'static str {
                match self { $(Self::$variant => $english,)+ }
            }

            pub fn doc(self) -> &'static str {
                match self { $(Self::$variant => concat!($($doc),+).trim_start(),)+ }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                crate::Vocabulary::find(name)
            }
        }

        impl crate::Vocabulary for $name {
            fn words() -> impl Iterator<Item = Self> + Clone {
                Self::ALL.into_iter()
            }

            fn spellings(self) -> [&'static str; 2] {
                [self.chinese(), self.english()]
            }

            fn meaning(self) -> &'static str {
                self.doc()
            }
        }
    };
}

/// What every list of built-in names offers, for code that treats them alike.
pub trait Vocabulary: Copy + Eq + 'static {
    fn words() -> impl Iterator<Item = Self> + Clone;

    /// In Chinese and in English.
    fn spellings(self) -> [&'static str; 2];

    fn meaning(self) -> &'static str;

    /// Finds either spelling, ignoring case and width. `-` and `_` are the same.
    fn find(name: &str) -> Option<Self> {
        let name = crate::fold(name);
        Self::words().find(|word| word.spellings().iter().any(|known| same_word(known, &name)))
    }

    /// Whether `name` is this word.
    fn is(self, name: &str) -> bool {
        Self::find(name) == Some(self)
    }
}

fn same_word(known: &str, folded: &str) -> bool {
    let plain = |byte: u8| if byte == b'-' { b'_' } else { byte.to_ascii_lowercase() };
    known.len() == folded.len() && known.bytes().map(plain).eq(folded.bytes().map(plain))
}
