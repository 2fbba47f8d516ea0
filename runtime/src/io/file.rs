//! `FileIO`: a descriptor.

use std::os::fd::{BorrowedFd, IntoRawFd};

use rustix::fs::{self, FileType, Mode, OFlags, SeekFrom};
use rustix::io::Errno;

use super::base::{self, RawBase, fill};
use super::{DEFAULT_BUFFER_SIZE, describe, finally, unsupported};
use crate::codecs::Name;
use crate::exceptions::ResourceWarning;
use crate::execution::warn;
use crate::prelude::*;
use crate::system::{self, Limit, OrRaise, Path, blocking, descriptor, raw};
use crate::types::bytes::{Buffer, WritableBuffer};

#[derive(Trace)]
pub struct FileIo {
    fd: Cell<Option<i32>>,
    flags: Cell<OFlags>,
    owns_descriptor: Cell<bool>,
    block_size: Cell<usize>,
    is_finalizing: Cell<bool>,
    dict: Field<Option<Ref<Dict>>>,
}

fn parse_mode(mode: &str) -> PyResult<OFlags> {
    if mode.contains(|letter| !"xrwab+".contains(letter)) {
        return Err(value_error!("invalid mode: {mode}"));
    }
    let flags = match (mode.replace(['b', '+'], "").as_str(), mode.matches('+').count()) {
        ("r", ..2) => OFlags::RDONLY,
        ("w", ..2) => OFlags::WRONLY | OFlags::CREATE | OFlags::TRUNC,
        ("a", ..2) => OFlags::WRONLY | OFlags::CREATE | OFlags::APPEND,
        ("x", ..2) => OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL,
        _ => return Err(value_error!("Must have exactly one of create/read/write/append mode and at most one plus")),
    };
    Ok(OFlags::CLOEXEC | if mode.contains('+') { (flags - OFlags::WRONLY) | OFlags::RDWR } else { flags })
}

fn open_path(file: &Value, flags: OFlags, opener: Option<&Value>) -> PyResult<i32> {
    let path = Path::new(file)?;
    let Some(opener) = opener else {
        return Ok(blocking(|| fs::open(&path.bytes, flags, Mode::from(0o666)))?
            .or_raise_about(&[file])?
            .into_raw_fd());
    };
    let fd = call(opener, &[file.clone(), flags.bits().into()])?;
    match fd.is_int().then(|| fd.to()).ok_or_else(|| type_error!("expected integer from opener"))?? {
        fd @ ..0 => Err(value_error!("opener returned {fd}")),
        fd => rustix::io::fcntl_setfd(descriptor(fd), rustix::io::FdFlags::CLOEXEC).or_raise().map(|()| fd),
    }
}

/// None stands for a call that would have had to wait.
fn unless_blocked<T>(outcome: Result<T, Errno>) -> PyResult<Option<T>> {
    if matches!(outcome, Err(Errno::AGAIN)) { Ok(None) } else { outcome.or_raise().map(Some) }
}

impl FileIo {
    pub fn descriptor(&self) -> Option<i32> {
        self.fd.get()
    }

    fn open_descriptor(&self) -> PyResult<BorrowedFd<'static>> {
        self.fileno().map(descriptor)
    }

    pub fn read_some(&self, most: usize) -> PyResult<Option<Vec<u8>>> {
        if !self.readable()? {
            return Err(unsupported("File not open for reading"));
        }
        unless_blocked(system::read(self.fileno()?, most)?)
    }

    fn writing_descriptor(&self) -> PyResult<BorrowedFd<'static>> {
        if self.writable()? { self.open_descriptor() } else { Err(unsupported("File not open for writing")) }
    }

    pub fn write_some(&self, bytes: &[u8]) -> PyResult<Option<usize>> {
        let fd = self.writing_descriptor()?;
        unless_blocked(blocking(|| rustix::io::write(fd, bytes))?)
    }

    fn adopt(&self, this: &Value, file: &Value, fd: i32) -> PyResult<()> {
        let status = fs::fstat(descriptor(fd)).or_raise()?;
        if FileType::from_raw_mode(status.st_mode).is_dir() {
            return Err(Errno::ISDIR).or_raise_about(&[file]);
        }
        self.block_size.set(if status.st_blksize > 1 { status.st_blksize as usize } else { DEFAULT_BUFFER_SIZE });
        set_attr(this, name!("name"), file.clone())?;
        if self.flags.get().contains(OFlags::APPEND) {
            fs::seek(descriptor(fd), SeekFrom::End(0))
                .or_else(|error| if error == Errno::SPIPE { Ok(0) } else { Err(error) })
                .or_raise()?;
        }
        self.fd.set(Some(fd));
        Ok(())
    }

    fn release(&self) -> PyResult<()> {
        self.fd.take().filter(|_| self.owns_descriptor.get()).map_or(Ok(()), |fd| raw::close(fd).or_raise())
    }
}

#[class("_io.FileIO", base = RawBase, dict = dict, weakref, subclassable, finalize = call_finalizer)]
impl FileIo {
    fn __new__(_: Args) -> Self {
        Self {
            fd: None.into(),
            flags: OFlags::empty().into(),
            owns_descriptor: true.into(),
            block_size: 0.into(),
            is_finalizing: false.into(),
            dict: None.into(),
        }
    }

    fn __init__(
        &self,
        this: &Value,
        #[named] file: &Value,
        mode: Option<Name>,
        #[default(true)] closefd: bool,
        #[none] opener: Option<&Value>,
    ) -> PyResult<()> {
        self.release()?;
        self.flags.set(parse_mode(mode.as_deref().unwrap_or("r"))?);
        self.owns_descriptor.set(closefd);
        match file.is_int().then(|| file.to::<i32>()).transpose().catch::<exceptions::OverflowError>()?.flatten() {
            Some(..0) => Err(value_error!("negative file descriptor")),
            Some(fd) => self.adopt(this, file, fd),
            None if !closefd => Err(value_error!("Cannot use closefd=False with file name")),
            None => {
                let fd = open_path(file, self.flags.get(), opener)?;
                self.adopt(this, file, fd).inspect_err(|Raised| _ = raw::close(fd))
            }
        }
    }

    fn __repr__(&self, this: &Value) -> PyResult {
        let Some(fd) = self.fd.get() else { return Ok("<_io.FileIO [closed]>".into()) };
        describe(this, |text| {
            match get_optional_attr(this, name!("name"))? {
                Some(name) => write!(text, "<_io.FileIO name={}", repr(&name)?),
                None => write!(text, "<_io.FileIO fd={fd}"),
            }
            write!(text, " mode='{}' closefd={}>", self.mode(), repr(&self.closefd().into())?);
            Ok(())
        })
    }

    fn close(&self, this: &Value) -> PyResult<()> {
        finally(base::close(this), || {
            if self.is_finalizing.get() {
                self._dealloc_warn(this);
            }
            self.release()
        })
    }

    fn _dealloc_warn(&self, source: &Value) {
        if self.fd.get().is_some()
            && self.closefd()
            && repr(source).and_then(|file| warn(ResourceWarning::class(), &format!("unclosed file {file}"))).is_err()
        {
            crate::execution::report_unraisable(source);
        }
    }

    pub fn fileno(&self) -> PyResult<i32> {
        self.fd.get().ok_or_else(|| value_error!("I/O operation on closed file"))
    }

    fn readable(&self) -> PyResult<bool> {
        self.fileno().map(|_| !self.flags.get().contains(OFlags::WRONLY))
    }

    fn writable(&self) -> PyResult<bool> {
        self.fileno().map(|_| self.flags.get().intersects(OFlags::WRONLY | OFlags::RDWR))
    }

    fn seekable(&self) -> PyResult<bool> {
        Ok(fs::tell(self.open_descriptor()?).is_ok())
    }

    pub fn isatty(&self) -> PyResult<bool> {
        Ok(std::io::IsTerminal::is_terminal(&self.open_descriptor()?))
    }

    fn read(&self, #[default(Limit(None))] size: Limit) -> PyResult<Option<Vec<u8>>> {
        size.0.map_or_else(|| self.readall(), |size| self.read_some(size))
    }

    fn readall(&self) -> PyResult<Option<Vec<u8>>> {
        let fd = self.open_descriptor()?;
        let expected =
            fs::fstat(fd).and_then(|status| Ok((status.st_size as u64).saturating_sub(fs::tell(fd)?))).unwrap_or(0);
        let Some(mut all) = self.read_some(DEFAULT_BUFFER_SIZE.max(expected as usize))? else { return Ok(None) };
        let mut more = all.len();
        while more > 0 {
            let chunk = self.read_some(DEFAULT_BUFFER_SIZE.max(all.len() / 8))?.unwrap_or_default();
            all.extend_from_slice(&chunk);
            more = chunk.len();
        }
        Ok(Some(all))
    }

    fn readinto(&self, buffer: WritableBuffer) -> PyResult<Option<usize>> {
        self.read_some(buffer.len())?.map(|data| fill(&buffer, &data)).transpose()
    }

    fn write(&self, b: Buffer) -> PyResult<Option<usize>> {
        self.write_some(&b.snapshot())
    }

    fn seek(&self, pos: &Value, #[default(0)] whence: i32) -> PyResult<i64> {
        raw::seek(self.fileno()?, pos.to()?, whence).or_raise()
    }

    fn tell(&self) -> PyResult<u64> {
        fs::tell(self.open_descriptor()?).or_raise()
    }

    fn truncate(&self, #[none] size: Option<i64>) -> PyResult<u64> {
        let (fd, size) = (self.writing_descriptor()?, size.map_or_else(|| self.tell(), |size| Ok(size as u64))?);
        fs::ftruncate(fd, size).or_raise().map(|()| size)
    }

    #[getter]
    fn closed(&self) -> bool {
        self.fd.get().is_none()
    }

    #[getter]
    fn closefd(&self) -> bool {
        self.owns_descriptor.get()
    }

    #[getter]
    fn mode(&self) -> String {
        let has = |flag| self.flags.get().contains(flag);
        let letter = [(OFlags::EXCL, 'x'), (OFlags::APPEND, 'a'), (OFlags::WRONLY, 'w')]
            .into_iter()
            .find(|&(flag, _)| has(flag));
        format!("{}b{}", letter.map_or('r', |(_, letter)| letter), if has(OFlags::RDWR) { "+" } else { "" })
    }

    #[getter]
    pub fn _blksize(&self) -> usize {
        self.block_size.get()
    }

    #[getter]
    fn _finalizing(&self) -> bool {
        self.is_finalizing.get()
    }

    #[setter]
    fn set__finalizing(&self, is_finalizing: bool) {
        self.is_finalizing.set(is_finalizing);
    }
}
