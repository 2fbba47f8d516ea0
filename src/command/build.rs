//! `nilpy build`

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use nilpy::{Diagnostic, Stage};

use super::{Outcome, Settings, print};

#[derive(Args)]
pub struct Build {
    /// The program, a .py or .npy file
    file: PathBuf,
    /// Where to write the executable [default: the program's name, without its extension]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Print an intermediate representation, and write no executable
    #[arg(long, value_name = "STAGE")]
    emit: Option<Stage>,
    #[command(flatten)]
    settings: Settings,
}

impl Build {
    pub fn run(self) -> Outcome {
        let options = self.settings.options();
        if let Some(stage) = self.emit {
            return print(nilpy::emit(&self.file, &options, stage)?);
        }
        let output = self.output.unwrap_or_else(|| self.file.file_stem().unwrap_or_default().into());
        let identity = |path: &Path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
        if identity(&output).is_some_and(|output| Some(output) == identity(&self.file)) {
            let message = format!("writing {} would overwrite the program", output.display());
            return Err(Diagnostic::new(message).help("name another output with -o"));
        }
        write_executable(&output, &nilpy::compile(&self.file, &options)?)?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Replaces the file in one step, so that nothing ever sees half of it.
pub fn write_executable(path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
    let write = || -> io::Result<()> {
        if fs::metadata(path).is_ok_and(|file| !file.is_file()) {
            // A device, such as /dev/null, must not be replaced.
            return fs::write(path, bytes);
        }
        let directory = path.parent().unwrap_or(Path::new("."));
        let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o777)).tempfile_in(directory)?;
        file.write_all(bytes)?;
        Ok(file.into_temp_path().persist(path)?)
    };
    write().map_err(|error| Diagnostic::new(format!("cannot write {}: {error}", path.display())))
}
