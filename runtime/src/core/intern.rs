//! Interned strings, so that names compare by address. The table does not keep them alive.

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;

use hashbrown::HashTable;

use super::header::Header;
use super::{Global, Ref, Str};

struct Interned(NonNull<Str>);

impl Interned {
    fn get(&self) -> &Str {
        // SAFETY: a string leaves the table when it is freed.
        unsafe { self.0.as_ref() }
    }
}

static TABLE: Global<RefCell<HashTable<Interned>>> = Global::new(RefCell::new(HashTable::new()));

impl Str {
    #[inline(always)]
    pub fn is_interned(&self) -> bool {
        self.header.has(Header::INTERNED)
    }

    #[inline]
    pub fn intern(&self) -> Ref<Self> {
        if self.is_interned() { self.to_ref() } else { self.find_or_intern() }
    }

    fn find_or_intern(&self) -> Ref<Self> {
        let mut table = TABLE.borrow_mut();
        let entry = table.entry(self.hash() as u64, |known| known.get() == self, |known| known.get().hash() as u64);
        let interned = entry.or_insert(Interned(self.into())).get().get().to_ref();
        interned.header.mark(Header::INTERNED);
        interned
    }

    pub fn interned(text: &str) -> Ref<Self> {
        let find = || {
            Some(
                TABLE
                    .borrow()
                    .find(super::hash_bytes(text.as_bytes()) as u64, |known| known.get() == text)?
                    .get()
                    .to_ref(),
            )
        };
        find().unwrap_or_else(|| Self::new(text).intern())
    }

    #[cold]
    pub(super) fn forget_interned(&self) {
        if let Ok(entry) = TABLE.borrow_mut().find_entry(self.hash() as u64, |known| known.get().is(self)) {
            entry.remove();
        }
    }
}

/// What [`name!`](crate::name) keeps at each use.
pub struct StaticName(Global<Cell<Option<&'static Str>>>);

impl StaticName {
    #[expect(clippy::new_without_default, reason = "only for statics")]
    pub const fn new() -> Self {
        Self(Global::new(Cell::new(None)))
    }

    #[inline]
    pub fn get(&self, text: &'static str) -> &'static Str {
        self.0.get().unwrap_or_else(|| self.make(text))
    }

    #[cold]
    fn make(&self, text: &str) -> &'static Str {
        let name = Str::interned(text).leak();
        self.0.set(Some(name));
        name
    }
}

/// An interned `&'static Str`, made at its first use.
#[macro_export]
macro_rules! name {
    ($text:expr) => {{
        static NAME: $crate::core::StaticName = $crate::core::StaticName::new();
        NAME.get(const { $text })
    }};
}
