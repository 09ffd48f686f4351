//! `ws completions`.

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use worldscript::Result;

use crate::console::Console;
use crate::{Arguments, Status};

#[derive(Args)]
#[command(after_help = "In ~/.bashrc:  source <(ws completions bash)")]
pub struct Completions {
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Completions {
    pub fn execute(self, console: &Console) -> Result<Status> {
        // The generator panics if it cannot write, as into a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "ws", &mut script);
        console.print(String::from_utf8_lossy(&script)).map(|()| Status::Done)
    }
}
