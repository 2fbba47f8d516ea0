//! Fingerprints the code that compiles library modules, so that the cache outlives changes to everything else.

use xxhash_rust::xxh3::Xxh3;

const FOLDERS: [&str; 8] =
    ["../ir", "../runtime/abi", "../backend-x64", "../backend-aarch64", "frontend", "generic", "codegen", "."];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut hasher = Xxh3::new();
    for folder in FOLDERS {
        println!("cargo::rerun-if-changed={folder}/src");
        for file in glob::glob(&format!("{folder}/src/**/*.rs"))? {
            hasher.update(&std::fs::read(file?)?);
        }
    }
    println!("cargo::rustc-env=FINGERPRINT={:x}", hasher.digest128());
    Ok(())
}
