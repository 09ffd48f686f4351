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

            /// Finds either spelling, ignoring case and width. `-` and `_` are the same.
            pub fn from_name(name: &str) -> Option<Self> {
                let name = crate::fold(name);
                Self::ALL.into_iter().find(|word| {
                    [word.chinese(), word.english()].iter().any(|known| crate::vocabulary::same_word(known, &name))
                })
            }
        }

        impl crate::Vocabulary for $name {
            const WORDS: &[Self] = &Self::ALL;

            fn spellings(self) -> [&'static str; 2] {
                [self.chinese(), self.english()]
            }

            fn meaning(self) -> &'static str {
                self.doc()
            }

            fn find(name: &str) -> Option<Self> {
                Self::from_name(name)
            }
        }
    };
}

/// What every list of built-in names offers, for code that treats them alike.
pub trait Vocabulary: Copy + Eq + 'static {
    const WORDS: &[Self];

    /// In Chinese and in English.
    fn spellings(self) -> [&'static str; 2];

    fn meaning(self) -> &'static str;

    fn find(name: &str) -> Option<Self>;

    /// Whether `name` is this word.
    fn is(self, name: &str) -> bool {
        Self::find(name) == Some(self)
    }
}

pub(crate) fn same_word(known: &str, folded: &str) -> bool {
    let plain = |byte: u8| if byte == b'-' { b'_' } else { byte.to_ascii_lowercase() };
    known.len() == folded.len() && known.bytes().map(plain).eq(folded.bytes().map(plain))
}
