//! Listing directories.

use std::ffi::CString;

use nilpy_runtime::codecs::decode_path;
use nilpy_runtime::exceptions::FileNotFoundError;
use nilpy_runtime::prelude::*;
use nilpy_runtime::system::{OrRaise, descriptor};
use rustix::fs::{self, Dir, FileType, Mode, OFlags};

use super::status::describe;
use super::{Posix, Target, directory, link_flags};

/// All of a directory's entries, which are read at once.
fn entries(target: Option<Target>) -> PyResult<Vec<DirEntry>> {
    let target = target.map_or_else(|| Value::from(".").to(), Ok)?;
    let (opened, base, mut prefix) = match &target {
        Target::Path(path) => {
            let file = fs::open(&path.bytes, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty());
            (file.and_then(Dir::new), None, path.bytes.as_bytes().to_vec())
        }
        Target::Descriptor(fd) => (Dir::read_from(descriptor(*fd)), Some(*fd), Vec::new()),
    };
    if prefix.last().is_some_and(|&last| last != b'/') {
        prefix.push(b'/');
    }
    let like =
        |bytes: &[u8]| if let Target::Path(path) = &target { path.like(bytes) } else { decode_path(bytes).into() };
    let listed =
        opened.and_then(|entries| entries.collect::<Result<Vec<_>, _>>()).or_raise_about(&[&target.object()])?;
    let entries = listed.iter().filter(|entry| ![c".", c".."].contains(&entry.file_name())).map(|entry| {
        let location = [&prefix, entry.file_name().to_bytes()].concat();
        DirEntry {
            name: like(entry.file_name().to_bytes()),
            path: like(&location),
            base,
            location: CString::new(location).expect("a path has no null byte"),
            kind: entry.file_type(),
            inode: entry.ino(),
            statuses: RefCell::default(),
        }
    });
    Ok(entries.collect())
}

#[derive(Trace)]
pub struct DirEntry {
    name: Value,
    path: Value,
    base: Option<i32>,
    location: CString,
    kind: FileType,
    inode: u64,
    /// Of the entry itself, and of what it links to.
    statuses: RefCell<[Option<Box<fs::Stat>>; 2]>,
}

impl DirEntry {
    fn status(&self, follows: bool) -> PyResult<fs::Stat> {
        if let Some(known) = &self.statuses.borrow()[usize::from(follows)] {
            return Ok(**known);
        }
        let status =
            fs::statat(directory(self.base), &self.location, link_flags(follows)).or_raise_about(&[&self.path])?;
        self.statuses.borrow_mut()[usize::from(follows)] = Some(status.into());
        Ok(status)
    }

    fn is(&self, kind: FileType, follows: bool) -> PyResult<bool> {
        if self.kind == FileType::Unknown || self.kind == FileType::Symlink && follows {
            return Ok(self
                .status(follows)
                .catch::<FileNotFoundError>()?
                .is_some_and(|it| FileType::from_raw_mode(it.st_mode) == kind));
        }
        Ok(self.kind == kind)
    }
}

#[class("posix.DirEntry", generic)]
impl DirEntry {
    fn __repr__(&self) -> PyResult<String> {
        Ok(format!("<DirEntry {}>", repr(&self.name)?))
    }

    fn __fspath__(&self) -> &Value {
        &self.path
    }

    fn stat(
        &self,
        #[keyword]
        #[default(true)]
        follow_symlinks: bool,
    ) -> PyResult {
        Ok(describe(&self.status(follow_symlinks)?))
    }

    fn is_dir(
        &self,
        #[keyword]
        #[default(true)]
        follow_symlinks: bool,
    ) -> PyResult<bool> {
        self.is(FileType::Directory, follow_symlinks)
    }

    fn is_file(
        &self,
        #[keyword]
        #[default(true)]
        follow_symlinks: bool,
    ) -> PyResult<bool> {
        self.is(FileType::RegularFile, follow_symlinks)
    }

    fn is_symlink(&self) -> PyResult<bool> {
        self.is(FileType::Symlink, false)
    }

    fn inode(&self) -> u64 {
        self.inode
    }

    #[getter]
    fn name(&self) -> &Value {
        &self.name
    }

    #[getter]
    fn path(&self) -> &Value {
        &self.path
    }
}

/// Holds the entries that remain, in reverse.
#[derive(Trace)]
pub struct Scan(Ref<List>);

#[class("posix.ScandirIterator")]
impl Scan {
    fn __next__(&self) -> Option<Value> {
        self.0.pop()
    }

    fn __enter__(this: Value) -> Value {
        this
    }

    fn __exit__(&self, _: &[Value]) {
        self.close();
    }

    fn close(&self) {
        self.0.clear();
    }
}

#[functions(FUNCTIONS)]
impl Posix {
    fn listdir(
        #[named]
        #[none]
        path: Option<Target>,
    ) -> PyResult<Ref<List>> {
        Ok(entries(path)?.into_iter().map(|entry| entry.name).collect())
    }

    fn scandir(
        #[named]
        #[none]
        path: Option<Target>,
    ) -> PyResult<Scan> {
        Ok(Scan(entries(path)?.into_iter().rev().collect()))
    }
}
