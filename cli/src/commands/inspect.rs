//! `ws disasm` and `ws graph`, which show a program without running it.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use worldscript::Result;
use worldscript::bytecode::CausalGraph;

use crate::Status;
use crate::console::Console;
use crate::options::Compiling;

#[derive(Args)]
pub struct Disasm {
    /// A .ws source or a .wsb image
    program: PathBuf,
    #[command(flatten)]
    compiling: Compiling,
}

impl Disasm {
    pub fn execute(self, console: &Console) -> Result<Status> {
        console.print(self.compiling.load(&self.program, console)?.disassembly())?;
        Ok(Status::Done)
    }
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum GraphFormat {
    #[default]
    Mermaid,
    Dot,
}

#[derive(Args)]
pub struct Graph {
    /// A .ws source or a .wsb image
    program: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    format: GraphFormat,
    #[command(flatten)]
    compiling: Compiling,
}

impl Graph {
    pub fn execute(self, console: &Console) -> Result<Status> {
        let program = self.compiling.load(&self.program, console)?;
        let graph = CausalGraph::new(&program);
        match self.format {
            GraphFormat::Mermaid => console.print(graph.mermaid(&program))?,
            GraphFormat::Dot => console.print(graph.dot(&program))?,
        }
        Ok(Status::Done)
    }
}
