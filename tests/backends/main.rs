//! Runs random machine functions on each target, and compares them with a direct evaluation of the IR.

mod evaluate;
mod generate;

use std::fs;
use std::os::unix::fs::PermissionsExt;

use nilpy::{Target, target};
use nilpy_codegen::{Object, Relocation, Symbol};

use crate::generate::{Addresses, MEMORY_BYTES};

const PROGRAMS: u64 = 40;

/// A process entry that calls `main`, writes the memory at `data` to standard output, and exits.
fn start(target: Target, main: u32, data: u64) -> Object {
    let (data, length) = (data as u32, MEMORY_BYTES as u32);
    let (code, return_offset) = match target {
        Target::X64 => {
            let write =
                [b"\xbf\x01\0\0\0\xbe", &data.to_le_bytes()[..], b"\xba", &length.to_le_bytes(), b"\x89\xf8\x0f\x05"];
            ([b"\xe8\0\0\0\0", &write.concat()[..], b"\x31\xff\xb8\x3c\0\0\0\x0f\x05"].concat(), 5)
        }
        Target::Aarch64 => {
            let (call, system_call) = (0x9400_0000, 0xd400_0001);
            let set = |register: u32, value: u32| 0xd280_0000 | value << 5 | register;
            let address = set(1, data >> 16) | 1 << 21;
            let words =
                [call, set(0, 1), address, set(2, length), set(8, 64), system_call, set(0, 0), set(8, 93), system_call];
            (words.iter().flat_map(|word| word.to_le_bytes()).collect(), 4)
        }
    };
    let relocations = vec![Relocation { return_offset, symbol: Symbol::Function(main) }];
    Object { lines: Vec::new(), name: "start".into(), code, relocations, call_sites: Vec::new() }
}

fn check(target: Target) {
    const ENTRY_FIELD: usize = 24;
    let image = || target::core_image(target).unwrap_or_else(|error| panic!("{error}"));
    let text_of = |executable: &[u8]| {
        use object::{Object, ObjectSection};
        let file = object::read::elf::ElfFile64::<object::Endianness>::parse(executable).unwrap();
        file.section_by_name(".nilpy.text").unwrap().address()
    };
    let encode = |function: nilpy_ir::machine::Function| {
        function.verify().unwrap();
        target::encoder(target)(function)
    };
    let (text, data) = (text_of(&image().link(&[], &[], &[])), image().reserve(MEMORY_BYTES));
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("program");

    for seed in 0..std::env::var("PROPTEST_CASES").map_or(PROGRAMS, |cases| cases.parse().unwrap()) {
        // The two functions that are called by address come first, so that their addresses are known.
        let unplaced = generate::program(seed, Addresses { data, exit_handler: text, on_zero: text });
        let handler = encode(unplaced.into_iter().next().unwrap());
        let size = |object: &Object| object.code.len().next_multiple_of(Object::ALIGNMENT) as u64;
        let addresses = Addresses { data, exit_handler: text, on_zero: text + size(&handler) };
        let functions = generate::program(seed, addresses);
        let expected = evaluate::run(&functions, addresses);

        let mut objects: Vec<_> = functions.into_iter().map(encode).collect();
        let entry = text + objects.iter().map(size).sum::<u64>();
        objects.push(start(target, objects.len() as u32 - 1, data));
        let mut image = image();
        image.reserve(MEMORY_BYTES);
        let mut executable = image.link(&objects, &[], &[]);
        executable[ENTRY_FIELD..][..8].copy_from_slice(&entry.to_le_bytes());
        fs::write(&path, executable).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();

        let output = target::command(target, &path, "program".as_ref()).output().unwrap();
        if !output.status.success() || output.stdout != expected {
            let text: Vec<_> = generate::program(seed, addresses).iter().map(ToString::to_string).collect();
            panic!("{}\nseed {seed} differs ({}): see {}", text.concat(), output.status, directory.keep().display());
        }
    }
}

/// One test for both, since a file that one thread is writing cannot be run by another thread's child.
#[test]
fn native_code_agrees_with_the_ir() {
    nilpy::target::available().for_each(check);
}
