//! DWARF for debuggers and profilers: the functions that have source lines, and a table of those lines.

use gimli::write::{Address, AttributeValue, DwarfUnit, EndianVec, LineProgram, LineString, Result, Sections};
use gimli::{Encoding, Format, LineEncoding, LittleEndian};
use nilpy_codegen::Object;
use rustc_hash::FxHashMap;

const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: 8 };

/// Gives each section with its name. The code lies between the first address and `end`.
pub fn sections(
    objects: &[Object],
    addresses: &[u64],
    end: u64,
    sources: &[&str],
) -> Result<Vec<(&'static str, Vec<u8>)>> {
    let (Some(&start), Some(&main)) = (addresses.first(), sources.first()) else { return Ok(Vec::new()) };
    let text = |text: &str| LineString::String(text.into());
    let mut dwarf = DwarfUnit::new(ENCODING);
    let mut lines = LineProgram::new(ENCODING, LineEncoding::default(), text("/"), None, text(main), None);
    let (root, mut files) = (dwarf.unit.root(), FxHashMap::default());
    let mut describe = |entry: Option<gimli::write::UnitEntryId>, name: &str, address: u64, size: u64| {
        let entry = entry.unwrap_or_else(|| dwarf.unit.add(root, gimli::DW_TAG_subprogram));
        let entry = dwarf.unit.get_mut(entry);
        entry.set(gimli::DW_AT_name, AttributeValue::String(name.into()));
        entry.set(gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(address)));
        entry.set(gimli::DW_AT_high_pc, AttributeValue::Udata(size));
    };
    describe(Some(root), main, start, end - start);
    for (object, &address) in objects.iter().zip(addresses).filter(|(object, _)| !object.lines.is_empty()) {
        describe(None, &crate::symbol_name(object), address, object.code.len() as u64);
        lines.begin_sequence(Some(Address::Constant(address)));
        // The prologue counts as the first line.
        for &(offset, source) in [&(0, object.lines[0].1)].into_iter().chain(&object.lines) {
            let directory = lines.default_directory();
            let file = files
                .entry(source.file)
                .or_insert_with(|| lines.add_file(text(sources[source.file as usize]), directory, None));
            let row = lines.row();
            (row.address_offset, row.file, row.line) = (offset.into(), *file, source.line.into());
            lines.generate_row();
        }
        lines.end_sequence(object.code.len() as u64);
    }
    dwarf.unit.line_program = lines;

    let (mut written, mut sections) = (Sections::new(EndianVec::new(LittleEndian)), Vec::new());
    dwarf.write(&mut written)?;
    written.for_each_mut(|id, bytes| -> Result<()> {
        sections.extend(Some((id.name(), bytes.take())).filter(|(_, bytes)| !bytes.is_empty()));
        Ok(())
    })?;
    Ok(sections)
}
