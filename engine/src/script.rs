//! From a source or an image to a verified program.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use worldscript_bytecode::{Image, Limit, Limits, Precision, Program};
use worldscript_compiler::Compilation;
use worldscript_grammar::{Diagnostic, Language, LineIndex, Message, Span, message, render};

use crate::files::{folder_of, read_within};
use crate::{Error, ErrorKind, Result, experience, text};

#[derive(Clone, Debug, Default)]
pub struct CompileOptions {
    /// Makes every warning an error.
    pub strict: bool,
    /// Allows `新增规则` and `淘汰`.
    pub allow_rule_evolution: bool,
    /// Gathers notes: firing points, loops, and what each phrase was bound to.
    pub verbose: bool,
    /// Draws diagnostics with a terminal's colours.
    pub colored: bool,
    /// Overrides that of the source. An image keeps its own.
    pub precision: Option<Precision>,
    pub limits: Limits,
}

/// The source of a program.
#[derive(Clone, Debug)]
pub struct Script {
    /// What diagnostics call it.
    pub name: String,
    pub text: String,
    /// The only folder from which `导入经验库` may read. With none, it may read nothing.
    pub folder: Option<PathBuf>,
}

/// A program that is ready to run.
#[derive(Clone)]
pub struct Loaded {
    pub program: Arc<Program>,
    /// The compiler's warnings, drawn with their source lines. Empty if there are none.
    pub warnings: Message,
}

/// A diagnostic or a note in one language, for tools. Lines and columns count from 1, columns in characters.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub file: String,
    /// `error`, `warning` or `note`.
    pub severity: &'static str,
    pub code: Option<&'static str>,
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    pub end_column: u32,
    pub message: String,
    pub fix: Option<String>,
}

/// What a program's file turns out to hold.
pub enum ProgramFile {
    Source(Script),
    Image { name: String, bytes: Vec<u8> },
}

impl ProgramFile {
    pub fn read(path: &Path, limits: &Limits) -> Result<Self> {
        let name = path.display().to_string();
        let limit = |start: &[u8]| if is_image(&name, start) { Limit::ImageBytes } else { Limit::SourceBytes };
        let mut file = Self::from_bytes(&name, read_within(path, limits, limit)?);
        if let Self::Source(script) = &mut file {
            script.folder = Some(folder_of(path).to_owned());
        }
        Ok(file)
    }

    pub fn from_bytes(name: &str, bytes: Vec<u8>) -> Self {
        if is_image(name, &bytes) {
            Self::Image { name: name.to_owned(), bytes }
        } else {
            Self::Source(Script::new(name, text::decode(bytes)))
        }
    }

    pub fn into_script(self) -> Result<Script> {
        match self {
            Self::Source(script) => Ok(script),
            Self::Image { name, .. } => {
                let fault = message!("{name} is an image; give the .ws source", "{name} 是映像；请给出 .ws 源文件");
                Err(Error::new(ErrorKind::File, fault))
            }
        }
    }

    pub fn load(self, options: &CompileOptions) -> Result<Loaded> {
        match self {
            Self::Source(script) => script.load(options),
            Self::Image { name, bytes } => {
                let image = Image::from_bytes(&bytes, &options.limits).map_err(|error| Error::from(error).at(&name))?;
                drop(bytes);
                Ok(Loaded { program: verify(image, &name, options)?, warnings: Message::default() })
            }
        }
    }
}

/// An image is known by its first bytes or, should those be damaged, by a name that ends in `.wsb`.
fn is_image(name: &str, start: &[u8]) -> bool {
    Image::ENVELOPE.recognises(start) || Path::new(name).extension().is_some_and(|end| end.eq_ignore_ascii_case("wsb"))
}

/// Compiles a source or decodes an image, and verifies it.
pub fn load(path: &Path, options: &CompileOptions) -> Result<Loaded> {
    ProgramFile::read(path, &options.limits)?.load(options)
}

fn verify(image: Image, name: &str, options: &CompileOptions) -> Result<Arc<Program>> {
    Ok(Arc::new(Program::verify(image, &options.limits).map_err(|error| Error::from(error).at(name))?))
}

impl Script {
    pub fn new(name: &str, text: impl Into<String>) -> Self {
        Self { name: name.to_owned(), text: text.into(), folder: None }
    }

    pub fn read(path: &Path, limits: &Limits) -> Result<Self> {
        ProgramFile::read(path, limits)?.into_script()
    }

    /// The image, if there is no error, with every diagnostic and note as data.
    pub fn compile(&self, options: &CompileOptions) -> Compilation {
        let import = |name: &str| experience::import(self.folder.as_deref(), name).map_err(|error| error.to_string());
        let &CompileOptions { strict, allow_rule_evolution, verbose, precision, limits, .. } = options;
        let options = worldscript_compiler::Options {
            strict,
            allow_rule_evolution,
            verbose,
            precision,
            limits,
            import: Some(&import),
        };
        worldscript_compiler::compile(&self.text, &options)
    }

    pub fn load(&self, options: &CompileOptions) -> Result<Loaded> {
        self.load_compiled(self.compile(options), options)
    }

    pub fn load_compiled(&self, compilation: Compilation, options: &CompileOptions) -> Result<Loaded> {
        let drawn = self.draw(&compilation.diagnostics, options.colored);
        match compilation.image {
            Some(image) => Ok(Loaded { program: verify(image, &self.name, options)?, warnings: drawn }),
            None => Err(Error::new(ErrorKind::Program, drawn)),
        }
    }

    pub fn draw(&self, diagnostics: &[Diagnostic], colored: bool) -> Message {
        let draw = |language| render(diagnostics, &self.name, &self.text, language, colored);
        Message { english: draw(Language::English), chinese: draw(Language::Chinese) }
    }

    /// The diagnostics and then the notes.
    pub fn findings(&self, compilation: &Compilation, language: Language) -> Vec<Finding> {
        let lines = LineIndex::new(&self.text);
        let note = |span: Span, text: &Message| {
            let (start, end) = (lines.position(span.start), lines.position(span.end));
            Finding {
                file: self.name.clone(),
                severity: "note",
                code: None,
                line: start.line,
                column: start.column,
                end_line: end.line,
                end_column: end.column,
                message: text.get(language).to_owned(),
                fix: None,
            }
        };
        let diagnostics = compilation.diagnostics.iter().map(|diagnostic| Finding {
            severity: if diagnostic.is_error() { "error" } else { "warning" },
            code: Some(diagnostic.code),
            fix: Some(diagnostic.fix.get(language).to_owned()).filter(|fix| !fix.is_empty()),
            ..note(diagnostic.span, &diagnostic.cause)
        });
        diagnostics.chain(compilation.notes.iter().map(|found| note(found.span, &found.message))).collect()
    }
}
