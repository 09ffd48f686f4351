//! The library's one error type.

use std::{fmt, io};

use serde::Serialize;
use worldscript_grammar::{Language, Message, message};
use worldscript_vm::LoadError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What is at fault. The names are stable, and serialise in snake case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// The source has errors. The message is the drawn diagnostics.
    Program,
    /// An image is damaged, or a world cannot be made from it.
    Image,
    /// A snapshot is damaged, or does not go with what was asked.
    Snapshot,
    /// A changed program would lose some of a world's state, and that was not allowed.
    Loss,
    /// A name means nothing, or several things.
    Name,
    /// A patch or setting was refused.
    Patch,
    /// A table or a reading cannot be used.
    Input,
    /// Something is over one of the [`Limits`](crate::Limits), or a limit cannot be set as asked.
    Limit,
    /// A condition is no filter. The message is the drawn diagnostic.
    Filter,
    /// A filter used up its budget, so there is no answer.
    Budget,
    /// A file cannot be read or written.
    File,
    /// Whoever was reading the output has gone.
    ClosedPipe,
}

/// The place, cause and fix of a failure, in both languages. `Display` gives the English.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: Message,
}

impl Error {
    pub fn new(kind: ErrorKind, message: Message) -> Self {
        Self { kind, message }
    }

    pub(crate) fn input(message: Message) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    pub fn reading(name: impl fmt::Display, error: &io::Error) -> Self {
        let Message { english, chinese } = cause(error);
        Self::new(ErrorKind::File, message!("cannot read {name}: {english}", "无法读取 {name}：{chinese}"))
    }

    pub fn writing(name: impl fmt::Display, error: &io::Error) -> Self {
        let kind = if error.kind() == io::ErrorKind::BrokenPipe { ErrorKind::ClosedPipe } else { ErrorKind::File };
        let Message { english, chinese } = cause(error);
        Self::new(kind, message!("cannot write {name}: {english}", "无法写入 {name}：{chinese}"))
    }

    /// Says in which file or option the fault lies.
    #[must_use]
    pub fn at(self, place: impl fmt::Display) -> Self {
        let Message { english, chinese } = self.message;
        Self::new(self.kind, message!("{place}: {english}", "{place}：{chinese}"))
    }

    pub(crate) fn on_line(self, line: u64) -> Self {
        let Message { english, chinese } = self.message;
        Self::new(self.kind, message!("line {line}: {english}", "第 {line} 行：{chinese}"))
    }
}

fn cause(error: &io::Error) -> Message {
    match error.kind() {
        io::ErrorKind::NotFound => message!("no such file or folder", "文件或文件夹不存在"),
        io::ErrorKind::PermissionDenied => message!("permission denied", "没有权限"),
        io::ErrorKind::IsADirectory => message!("it is a folder", "这是一个文件夹"),
        io::ErrorKind::StorageFull => message!("the disk is full", "磁盘已满"),
        _ => message!("{error}", "{error}"),
    }
}

macro_rules! from_bilingual {
    ($($source:ty => $kind:ident,)+) => {$(
        impl From<$source> for Error {
            fn from(error: $source) -> Self {
                Self::new(ErrorKind::$kind, Message { english: error.to_string(), chinese: error.chinese() })
            }
        }
    )+};
}

from_bilingual! {
    worldscript_bytecode::ImageError => Image,
    worldscript_bytecode::NameError => Name,
    worldscript_bytecode::PatchError => Patch,
    worldscript_vm::FeedError => Input,
    worldscript_bytecode::LimitError => Limit,
}

impl From<LoadError> for Error {
    fn from(error: LoadError) -> Self {
        let message = Message { english: error.to_string(), chinese: error.chinese() };
        match error {
            LoadError::Limit(excess) => excess.into(),
            LoadError::OutOfMemory { .. } => Self::new(ErrorKind::Limit, message),
            _ => Self::new(ErrorKind::Image, message),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.message.get(Language::English))
    }
}

impl std::error::Error for Error {}
