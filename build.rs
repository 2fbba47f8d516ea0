//! Builds the runtime images that the compiler embeds: for each target, a plain one and one with the eval library.
//!
//! Two variables shorten the edit-and-test loop. A release build defaults to `all` and `release`, any other build to
//! `host` and `debug`.
//!
//! - `NILPY_TARGETS`: `all` whose toolchain is present, `host`, or `none`.
//! - `NILPY_RUNTIME`: `release`; `fast`, which is optimised but incremental; or `debug`. Only `release` has a plain image.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let is_release = env::var("PROFILE")? == "release";
    let targets = setting("NILPY_TARGETS", if is_release { "all" } else { "host" });
    let runtime = setting("NILPY_RUNTIME", if is_release { "release" } else { "debug" });
    println!("cargo::rerun-if-changed=Cargo.lock\ncargo::rerun-if-changed=Cargo.toml");

    let mut table = String::new();
    for architecture in ["x86_64", "aarch64"] {
        let triple = format!("{architecture}-unknown-linux-gnu");
        let is_host = architecture == env::var("CARGO_CFG_TARGET_ARCH")?;
        let flags = match targets.as_str() {
            "none" => None,
            "host" | "all" if is_host => Some(Vec::new()),
            "host" => None,
            "all" => cross_flags(architecture, &triple)?,
            other => return Err(format!("NILPY_TARGETS is `{other}`, not `all`, `host` or `none`").into()),
        };
        if let Some(flags) = flags {
            let examples: &[&str] = if runtime == "release" { &["eval", "plain"] } else { &["eval"] };
            let directory = build(&triple, &format!("image-{runtime}"), examples, flags)?;
            for example in examples {
                let path = directory.join(example);
                watch_sources(&path)?;
                writeln!(table, "({architecture:?}, {}, include_bytes!({path:?})),", *example == "eval")?;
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

/// The flags that cross-compile, if Rust's library and a linker are there. `scripts/setup` provides both.
fn cross_flags(architecture: &str, triple: &str) -> Result<Option<Vec<String>>> {
    let linker = format!("{architecture}-linux-gnu-gcc");
    let installed = Command::new(env::var("RUSTC")?).args(["--print", "sysroot"]).output()?.stdout;
    let sysroots = [PathBuf::from(String::from_utf8(installed)?.trim()), env::current_dir()?.join("target/sysroot")];
    let sysroot = sysroots.iter().find(|sysroot| sysroot.join("lib/rustlib").join(triple).exists());
    if let (Some(sysroot), Ok(_)) = (sysroot, Command::new(&linker).arg("--version").output()) {
        return Ok(Some(vec![format!("-Clinker={linker}"), format!("--sysroot={}", sysroot.display())]));
    }
    println!("cargo::warning=leaving out the {architecture} target, which needs {linker} and Rust's {triple} library");
    println!("cargo::rerun-if-changed={}", sysroots[0].join("lib/rustlib").display());
    Ok(None)
}

/// Gives the directory that holds the images.
fn build(triple: &str, profile: &str, examples: &[&str], mut flags: Vec<String>) -> Result<PathBuf> {
    flags.extend(
        ["-Ctarget-feature=+crt-static", "-Crelocation-model=static", "-Cforce-frame-pointers=yes"].map(String::from),
    );
    if triple.starts_with("x86_64") {
        flags.push("-Ctarget-cpu=x86-64-v2".into());
    }
    // Sharing the outer build's directory would deadlock. This one is beside `debug` and `release`, which share it.
    let directory = out_dir()?.ancestors().nth(4).ok_or("OUT_DIR is not in a target directory")?.join("images");
    let status = Command::new(env::var("CARGO")?)
        .args(["build", "--quiet", "--locked", "--package", "nilpy-image", "--target", triple, "--profile", profile])
        .args(examples.iter().flat_map(|example| ["--example", example]))
        .env("CARGO_TARGET_DIR", &directory)
        .env("CARGO_BUILD_BUILD_DIR", &directory)
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()?;
    if !status.success() {
        return Err(format!("the runtime for {triple} did not build").into());
    }
    Ok(directory.join(triple).join(profile).join("examples"))
}

/// Has cargo watch the files that the inner cargo lists as the image's sources.
fn watch_sources(image: &Path) -> Result<()> {
    let rule = fs::read_to_string(image.with_extension("d"))?.replace("\\ ", "\0");
    for source in rule.split_whitespace().skip(1) {
        println!("cargo::rerun-if-changed={}", source.replace('\0', " "));
    }
    Ok(())
}
