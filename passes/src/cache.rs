//! Keeps what was made from library modules, under a hash of all that went into it.

use std::io::{IsTerminal, Write};
use std::path::Path;

use nilpy_ir::embedded;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

pub struct Cache<'a>(pub &'a Path);

impl Cache<'_> {
    /// An entry appears whole or not at all, and ends in a checksum, so builds may overlap or be interrupted.
    pub fn get_or_make<T: Serialize + DeserializeOwned>(
        &self,
        key: impl Serialize,
        module: &str,
        make: impl FnOnce() -> T,
    ) -> T {
        let folder = self.0.join("modules");
        let path = folder.join(format!("{:032x}", xxh3_128(&embedded::encode(&(env!("FINGERPRINT"), key)))));
        if let Ok(bytes) = std::fs::read(&path)
            && let Some((content, &checksum)) = bytes.split_last_chunk()
            && xxh3_64(content).to_le_bytes() == checksum
        {
            return embedded::decode(content);
        }
        show_progress(format_args!("Compiling {module}, which later builds will reuse"));
        let value = make();
        show_progress(format_args!(""));
        // A cache that cannot be written only costs time.
        let _ = store(&folder, &path, &embedded::encode(&value));
        value
    }
}

fn store(folder: &Path, path: &Path, content: &[u8]) -> std::io::Result<()> {
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(&[content, &xxh3_64(content).to_le_bytes()].concat())?;
    Ok(file.persist(path).map(drop)?)
}

/// A build with a cold cache takes seconds, so it keeps one line up to date for someone who is watching.
fn show_progress(status: std::fmt::Arguments) {
    const ERASE_LINE: &str = "\r\x1b[K";
    if std::io::stderr().is_terminal() {
        eprint!("{ERASE_LINE}{:.79}", status.to_string());
    }
}
