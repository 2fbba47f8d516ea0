//! Edits the ELF file of a runtime image. Each new segment has a section, or `strip` would drop it.

use object::build::elf::{Builder, Section, SectionData, SectionId};
use object::elf;

pub struct Elf<'a>(Builder<'a>);

pub enum Segment {
    Code(Vec<u8>),
    Constants(Vec<u8>),
    Zeros(usize),
}

fn contents<'a>(section: &'a Section<'_>) -> &'a [u8] {
    match &section.data {
        SectionData::Data(bytes) => bytes,
        _ => &[],
    }
}

fn holds(section: &Section<'_>, address: u64) -> bool {
    section.is_alloc() && (section.sh_addr..section.sh_addr + contents(section).len() as u64).contains(&address)
}

impl<'a> Elf<'a> {
    pub fn parse(bytes: &'a [u8]) -> Self {
        let mut builder = Builder::read(bytes).expect("a runtime image is an ELF file");
        // The table of program headers grows over the notes.
        for section in &mut builder.sections {
            section.delete = section.sh_type == elf::SHT_NOTE;
        }
        for segment in &mut builder.segments {
            segment.delete = matches!(segment.p_type, elf::PT_NOTE | elf::PT_GNU_PROPERTY);
        }
        // perf finds a symbol by its offset in the file, where zeroed data would seem to cover the appended code.
        for symbol in &mut builder.symbols {
            symbol.delete = symbol.section.is_some_and(|id| builder.sections.get(id).sh_type == elf::SHT_NOBITS);
        }
        Self(builder)
    }

    pub fn section(&self, name: &str) -> &[u8] {
        self.0.sections.iter().find(|section| section.name.as_slice() == name.as_bytes()).map_or(&[], contents)
    }

    pub fn read(&self, address: u64, length: usize) -> &[u8] {
        let section =
            self.0.sections.iter().find(|section| holds(section, address)).expect("the image has this address");
        &contents(section)[(address - section.sh_addr) as usize..][..length]
    }

    pub fn patch(&mut self, address: u64, bytes: &[u8]) {
        let section = self.0.sections.iter_mut().find(|section| holds(section, address));
        let Some(Section { sh_addr, data: SectionData::Data(data), .. }) = section else {
            unreachable!("the image has this address")
        };
        data.to_mut()[(address - *sh_addr) as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    /// The first address after everything that is loaded.
    pub fn end(&self) -> u64 {
        self.0.segments.iter().map(|segment| segment.p_vaddr + segment.p_memsz).max().unwrap_or(0)
    }

    pub fn append(&mut self, address: u64, page_size: u64, content: Segment) -> SectionId {
        // perf takes all code to be as far from its offset in the file as the first segment is.
        let first = self.0.segments.iter().find(|segment| segment.is_load()).map_or(0, |it| it.p_vaddr - it.p_offset);
        let least_offset = if matches!(content, Segment::Code(_)) { address - first } else { 0 };
        let (name, flags, size, bytes) = match content {
            Segment::Code(bytes) => (".nilpy.text", elf::SHF_ALLOC | elf::SHF_EXECINSTR, bytes.len(), Some(bytes)),
            Segment::Constants(bytes) => (".nilpy.rodata", elf::SHF_ALLOC, bytes.len(), Some(bytes)),
            Segment::Zeros(size) => (".nilpy.bss", elf::SHF_ALLOC | elf::SHF_WRITE, size, None),
        };
        let section = self.0.sections.add();
        section.name = name.into();
        (section.sh_flags, section.sh_addr, section.sh_size, section.sh_addralign) = (flags, address, size as u64, 16);
        (section.sh_type, section.data) = match bytes {
            Some(bytes) => (elf::SHT_PROGBITS, SectionData::Data(bytes.into())),
            None => (elf::SHT_NOBITS, SectionData::UninitializedData(size as u64)),
        };
        let segment = self.0.segments.add_load_segment(section.p_flags(), page_size);
        section.sh_offset = segment.p_offset.next_multiple_of(page_size).max(least_offset);
        segment.append_section_range(section);
        segment.sections.push(section.id());
        section.id()
    }

    pub fn add_unloaded(&mut self, name: &'static str, bytes: Vec<u8>) {
        let section = self.0.sections.add();
        (section.name, section.sh_type, section.sh_addralign) = (name.into(), elf::SHT_PROGBITS, 1);
        section.data = SectionData::Data(bytes.into());
    }

    pub fn drop_symbols(&mut self) {
        self.0.symbols.iter_mut().for_each(|symbol| symbol.delete = true);
    }

    pub fn name_function(&mut self, section: SectionId, name: String, address: u64, size: usize) {
        let symbol = self.0.symbols.add();
        symbol.name = name.into_bytes().into();
        symbol.set_st_info(elf::STB_GLOBAL, elf::STT_FUNC);
        (symbol.section, symbol.st_value, symbol.st_size) = (Some(section), address, size as u64);
    }

    pub fn write(mut self) -> Vec<u8> {
        let size = self.0.program_headers_size();
        for segment in self.0.segments.iter_mut().filter(|segment| segment.p_type == elf::PT_PHDR) {
            (segment.p_filesz, segment.p_memsz) = (size, size);
        }
        let mut bytes = Vec::new();
        self.0.write(&mut bytes).expect("the image has room for more segments");
        bytes
    }
}
