//! Makes an executable by appending code and data to a runtime image, which was linked when nilpy was built.
//!
//! Every address but a function's is known before code is generated, and is below 2 GiB:
//!
//! ```text
//! the image | code | ... | constants, from 256 MiB | ... | zeroed data, from 1 GiB
//! ```

mod debug;
mod elf;
mod target;

use nilpy_abi::{exports, linked};
use nilpy_codegen::{Object, Symbol};
use rustc_hash::FxHashMap;

use crate::elf::{Elf, Segment};
pub use crate::target::Target;

const CONSTANTS: u64 = 1 << 28;
const DATA: u64 = 1 << 30;
const ALIGNMENT: usize = 16;

pub struct Image<'a> {
    target: Target,
    elf: Elf<'a>,
    exports: FxHashMap<Box<[u8]>, u64>,
    constants: Vec<u8>,
    data_bytes: usize,
}

impl<'a> Image<'a> {
    pub fn new(target: Target, bytes: &'a [u8]) -> Self {
        let elf = Elf::parse(bytes);
        let mut exports = FxHashMap::default();
        for record in exports::SECTIONS.iter().flat_map(|name| elf.section(name).as_chunks::<8>().0.as_chunks::<3>().0)
        {
            let [name, length, address] = record.map(u64::from_le_bytes);
            let name = elf.read(name, length as usize);
            let earlier = exports.insert(name.into(), address);
            assert!(earlier.is_none(), "the runtime exports `{}` twice", name.escape_ascii());
        }
        Self { target, elf, exports, constants: Vec::new(), data_bytes: 0 }
    }

    pub fn target(&self) -> Target {
        self.target
    }

    /// The address that the runtime exports under this name.
    pub fn symbol(&self, name: &str) -> u64 {
        self.find_symbol(name).unwrap_or_else(|| panic!("the runtime does not export `{name}`"))
    }

    pub fn find_symbol(&self, name: &str) -> Option<u64> {
        self.exports.get(name.as_bytes()).copied()
    }

    /// The exports whose names start with `prefix`, without it, in no order.
    pub fn symbols_under(&self, prefix: &str) -> impl Iterator<Item = (&str, u64)> {
        self.exports
            .iter()
            .filter_map(move |(name, &address)| Some((str::from_utf8(name).ok()?.strip_prefix(prefix)?, address)))
    }

    /// Reads the image's own data, such as a table that it exports.
    pub fn read(&self, address: u64, length: usize) -> &[u8] {
        self.elf.read(address, length)
    }

    /// Sets aside writable memory, zeroed and aligned to 16.
    pub fn reserve(&mut self, bytes: usize) -> u64 {
        let address = DATA + self.data_bytes as u64;
        self.data_bytes += bytes.next_multiple_of(ALIGNMENT);
        address
    }

    /// Adds read-only bytes, aligned to 16.
    pub fn constant(&mut self, bytes: &[u8]) -> u64 {
        self.constants.resize(self.constants.len().next_multiple_of(ALIGNMENT), 0);
        let address = CONSTANTS + self.constants.len() as u64;
        self.constants.extend_from_slice(bytes);
        address
    }

    /// Forgets the names of the runtime's own functions.
    pub fn drop_symbols(&mut self) {
        self.elf.drop_symbols();
    }

    /// Gives the executable. An object's index is its `FunctionId`, and its lines are in `sources`. `program` is passed
    /// on to the runtime.
    pub fn link(mut self, objects: &[Object], program: &[u8], sources: &[&str]) -> Vec<u8> {
        let start = self.elf.end().next_multiple_of(self.target.page_size());
        let (code, addresses) = self.lay_out(start, objects);
        assert!(start + code.len() as u64 <= CONSTANTS && CONSTANTS + self.constants.len() as u64 <= DATA);

        let functions: Vec<u8> = addresses.iter().flat_map(|&address| (address as u32).to_le_bytes()).collect();
        let mut sites = Vec::new();
        for (function, (object, &address)) in objects.iter().zip(&addresses).enumerate() {
            let records =
                object.call_sites.iter().map(|it| [address as u32 + it.return_offset, function as u32, it.site]);
            sites.extend(records.flatten().flat_map(u32::to_le_bytes));
        }
        let tables = [(program, 1), (&functions, size_of::<u32>()), (&sites, size_of::<linked::CallSite>())];
        let header = tables.map(|(bytes, item_size)| [self.constant(bytes), (bytes.len() / item_size) as u64]);
        let header = self
            .constant(header.as_flattened().iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>().as_slice());
        self.elf.patch(self.symbol(linked::EXPORT), &header.to_le_bytes());

        let debug = debug::sections(objects, &addresses, start + code.len() as u64, sources);
        let page = self.target.page_size();
        let text = self.elf.append(start, page, Segment::Code(code));
        self.elf.append(CONSTANTS, page, Segment::Constants(self.constants));
        self.elf.append(DATA, page, Segment::Zeros(self.data_bytes.max(ALIGNMENT)));
        for (object, address) in objects.iter().zip(addresses) {
            self.elf.name_function(text, symbol_name(object), address, object.code.len());
        }
        for (name, bytes) in debug.expect("the lines are in order") {
            self.elf.add_unloaded(name, bytes);
        }
        self.elf.write()
    }

    fn lay_out(&self, start: u64, objects: &[Object]) -> (Vec<u8>, Vec<u64>) {
        let mut code = Vec::new();
        let mut addresses = Vec::with_capacity(objects.len());
        for object in objects {
            addresses.push(start + code.len() as u64);
            code.extend_from_slice(&object.code);
            code.resize(code.len().next_multiple_of(Object::ALIGNMENT), 0);
        }
        for (object, &address) in objects.iter().zip(&addresses) {
            for relocation in &object.relocations {
                let callee = match relocation.symbol {
                    Symbol::Absolute(address) => address,
                    Symbol::Function(function) => addresses[function as usize],
                };
                let return_address = address + u64::from(relocation.return_offset);
                let call = code[..(return_address - start) as usize].last_chunk_mut().expect("a call takes four bytes");
                self.target.aim_call(call, callee as i64 - return_address as i64);
            }
        }
        // Tools reject an empty segment.
        code.push(0);
        (code, addresses)
    }
}

/// gdb garbles a name with dots.
fn symbol_name(object: &Object) -> String {
    object.name.replace('.', "::").replace('\0', "")
}
