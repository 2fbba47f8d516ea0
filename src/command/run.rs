//! `nilpy run`

use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use clap::Args;
use nilpy::{Diagnostic, target};

use super::{Outcome, Settings, cached};

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    settings: Settings,
    /// The program, and then its own arguments
    #[arg(required = true, trailing_var_arg = true, value_names = ["FILE", "ARGS"], num_args = 1..)]
    pub program: Vec<OsString>,
}

impl Run {
    /// The program takes over this process, and so its streams, signals and exit status.
    pub fn run(self) -> Outcome {
        let mut command = self.compile()?;
        let error = command.exec();
        Err(cannot_start(&command, &error))
    }

    /// Gives the command that runs the program, which is built unless the cache has it already.
    pub fn compile(&self) -> Result<Command, Diagnostic> {
        let (file, options) = (Path::new(&self.program[0]), self.settings.options());
        let executable = cached::executable(file, &options)?;
        let mut command = target::command(options.target, &executable, file.as_os_str());
        command.args(&self.program[1..]);
        Ok(command)
    }
}

pub fn cannot_start(command: &Command, error: &io::Error) -> Diagnostic {
    let program = command.get_program().to_string_lossy();
    let diagnostic = Diagnostic::new(format!("cannot start {program}: {error}"));
    if program.starts_with("qemu-") {
        diagnostic.help("install qemu-user to run programs for another target")
    } else {
        diagnostic
    }
}
