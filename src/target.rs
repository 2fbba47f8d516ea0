//! For each architecture: its runtime images, its back end, and how to run its executables here.

use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use nilpy_codegen::Object;
use nilpy_ir::machine::Function;
use nilpy_link::{Image, Target};
use nilpy_passes::Extent;

use crate::Diagnostic;

/// From `build.rs`: the architecture, the image's extent, and its bytes.
static IMAGES: &[(&str, Extent, &[u8])] = include!(concat!(env!("OUT_DIR"), "/images.rs"));

/// The targets whose runtime was built.
pub fn available() -> impl Iterator<Item = Target> {
    Target::ALL.into_iter().filter(|target| IMAGES.iter().any(|&(architecture, ..)| architecture == target.name()))
}

pub fn core_image(target: Target) -> Result<Image<'static>, Diagnostic> {
    Ok(Image::new(target, image_bytes(target, Extent::Core)?))
}

pub fn image_bytes(target: Target, extent: Extent) -> Result<&'static [u8], Diagnostic> {
    let name = target.name();
    let &(.., bytes) = IMAGES.iter().find(|&&(architecture, own, _)| (architecture, own) == (name, extent)).ok_or_else(|| {
        Diagnostic::new(format!("this nilpy was built without the {name} runtime")).help(format!(
            "run `rustup target add {name}-unknown-linux-gnu` and `apt install gcc-{}-linux-gnu`, then install nilpy again",
            name.replace('_', "-")
        ))
    })?;
    Ok(bytes)
}

pub fn encoder(target: Target) -> fn(Function) -> Object {
    match target {
        Target::X64 => nilpy_backend_x64::compile,
        Target::Aarch64 => nilpy_backend_aarch64::compile,
    }
}

/// Runs an executable under the name `sys.argv[0]` should give, through qemu-user if it is for another architecture.
pub fn command(target: Target, executable: &Path, name: &OsStr) -> Command {
    let mut command;
    if target == Target::HOST {
        command = Command::new(executable);
        command.arg0(name);
    } else {
        command = Command::new(format!("qemu-{}", target.name()));
        command.arg("-0").arg(name).arg(executable);
    }
    command
}
