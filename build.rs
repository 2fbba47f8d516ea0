//! Builds the runtime images that the compiler embeds: for each target, one library, linked three ways.
//!
//! Two variables shorten the edit-and-test loop. A release build defaults to `all` and `release`, any other build to
//! `host` and `debug`.
//!
//! - `NILPY_TARGETS`: `all` whose toolchain is present, `host`, or `none`.
//! - `NILPY_RUNTIME`: `release`; `fast`, which is optimised but incremental; or `debug`.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Each `Extent`, with its `main` and whether it has the native modules.
const IMAGES: [(&str, &str, bool); 3] =
    [("Core", "nilpy_main", false), ("Modules", "nilpy_main", true), ("Eval", "nilpy_main_with_eval", true)];

/// How to build for one architecture.
struct Tools {
    linker: String,
    rust_flags: Vec<String>,
}

fn main() -> Result<()> {
    let is_release = env::var("PROFILE")? == "release";
    let targets = setting("NILPY_TARGETS", if is_release { "all" } else { "host" });
    let runtime = setting("NILPY_RUNTIME", if is_release { "release" } else { "debug" });
    println!(
        "cargo::rerun-if-changed=Cargo.lock\ncargo::rerun-if-changed=Cargo.toml\ncargo::rerun-if-changed=runtime/image"
    );

    let mut table = String::new();
    for architecture in ["x86_64", "aarch64"] {
        let triple = format!("{architecture}-unknown-linux-gnu");
        let is_host = architecture == env::var("CARGO_CFG_TARGET_ARCH")?;
        let tools = match targets.as_str() {
            "none" => None,
            "host" | "all" if is_host => Some(Tools { linker: "cc".into(), rust_flags: Vec::new() }),
            "host" => None,
            "all" => cross_tools(architecture, &triple)?,
            other => return Err(format!("NILPY_TARGETS is `{other}`, not `all`, `host` or `none`").into()),
        };
        if let Some(Tools { linker, rust_flags }) = tools {
            let library = build(&triple, &format!("image-{runtime}"), rust_flags)?;
            watch_sources(&library)?;
            for (extent, main, has_modules) in IMAGES {
                let image = out_dir()?.join(format!("{architecture}-{extent}"));
                link(&linker, &library, main, has_modules, &image)?;
                writeln!(table, "({architecture:?}, Extent::{extent}, include_bytes!({image:?})),")?;
            }
        }
    }
    Ok(fs::write(out_dir()?.join("images.rs"), format!("&[{table}]"))?)
}

fn setting(name: &str, default: &str) -> String {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).unwrap_or_else(|_| default.into())
}

fn out_dir() -> Result<PathBuf> {
    Ok(env::var("OUT_DIR")?.into())
}

/// The tools that cross-compile, if Rust's library and a linker are there. `scripts/setup` provides both.
fn cross_tools(architecture: &str, triple: &str) -> Result<Option<Tools>> {
    let linker = format!("{architecture}-linux-gnu-gcc");
    let installed = Command::new(env::var("RUSTC")?).args(["--print", "sysroot"]).output()?.stdout;
    let sysroots = [PathBuf::from(String::from_utf8(installed)?.trim()), env::current_dir()?.join("target/sysroot")];
    let sysroot = sysroots.iter().find(|sysroot| sysroot.join("lib/rustlib").join(triple).exists());
    if let (Some(sysroot), Ok(_)) = (sysroot, Command::new(&linker).arg("--version").output()) {
        return Ok(Some(Tools { linker, rust_flags: vec![format!("--sysroot={}", sysroot.display())] }));
    }
    println!("cargo::warning=leaving out the {architecture} target, which needs {linker} and Rust's {triple} library");
    println!("cargo::rerun-if-changed={}", sysroots[0].join("lib/rustlib").display());
    Ok(None)
}

/// Gives the path of the library.
fn build(triple: &str, profile: &str, mut flags: Vec<String>) -> Result<PathBuf> {
    flags.extend(
        [
            "-Ctarget-feature=+crt-static",
            "-Crelocation-model=static",
            "-Cforce-frame-pointers=yes",
            "-Cforce-unwind-tables=no",
        ]
        .map(String::from),
    );
    // Statics that LLVM has merged can only be dropped together, so the smallest image would keep every module.
    let keeps_statics_apart = "-Cllvm-args=-aarch64-enable-global-merge=false";
    flags.push(if triple.starts_with("x86_64") { "-Ctarget-cpu=x86-64-v2" } else { keeps_statics_apart }.into());
    // Sharing the outer build's directory would deadlock. This one is beside `debug` and `release`, which share it.
    let directory = out_dir()?.ancestors().nth(4).ok_or("OUT_DIR is not in a target directory")?.join("images");
    let status = Command::new(env::var("CARGO")?)
        .args(["build", "--quiet", "--locked", "--package", "nilpy-image", "--target", triple, "--profile", profile])
        .env("CARGO_TARGET_DIR", &directory)
        .env("CARGO_BUILD_BUILD_DIR", &directory)
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()?;
    if !status.success() {
        return Err(format!("the runtime for {triple} did not build").into());
    }
    Ok(directory.join(triple).join(profile).join("libnilpy_image.a"))
}

fn link(linker: &str, library: &Path, main: &str, has_modules: bool, image: &Path) -> Result<()> {
    let mut command = Command::new(linker);
    command.args(["-static", "-no-pie", "-Wl,--gc-sections,--strip-debug,-z,noexecstack"]);
    command.arg(format!("-Wl,--undefined={main},--defsym=main={main}"));
    command.arg("-Wl,--script=runtime/image/unwinding.ld");
    command.args(has_modules.then_some("-Wl,--script=runtime/image/modules.ld"));
    // Nothing refers to the exports, so the linker would not look for them.
    command.arg("-Wl,--whole-archive").arg(library).arg("-Wl,--no-whole-archive");
    if !command.args(["-lm", "-o"]).arg(image).status()?.success() {
        return Err(format!("{linker} did not link {}", image.display()).into());
    }
    Ok(())
}

/// Has cargo watch the files that the inner cargo lists as the library's sources.
fn watch_sources(library: &Path) -> Result<()> {
    let rule = fs::read_to_string(library.with_extension("d"))?.replace("\\ ", "\0");
    for source in rule.split_whitespace().skip(1) {
        println!("cargo::rerun-if-changed={}", source.replace('\0', " "));
    }
    Ok(())
}
