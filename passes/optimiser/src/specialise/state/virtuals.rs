//! Objects that are not allocated until something needs their address, which often nothing does.

use nilpy_abi::Tag;
use nilpy_abi::layout::{cell, complex, header, heap, instance, method, slot, tuple, variant};
use nilpy_ir::machine::{Address, Class, Operand, Value, Width, WordOp};
use nilpy_ir::typed::Inst;

use super::{Content, Hold, Slot, Val};
use crate::program::ClassId;
use crate::representation::Tags;
use crate::shapes::Member;
use crate::specialise::Specialiser;
use crate::specialise::data::Static;
use crate::specialise::emit::in_data;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Tuple,
    Instance(ClassId),
    /// Its fields are the function and the receiver.
    Method,
    /// Its fields are two floats.
    Complex,
}

#[derive(Clone, Debug)]
pub struct Virtual {
    pub kind: Kind,
    pub fields: Vec<Val>,
    /// An instance's fields that are set, in the order of their first stores.
    pub order: Vec<u32>,
}

impl Virtual {
    pub const LONGEST_TUPLE: usize = 8;
    pub const MOST_FIELDS: usize = ((heap::LARGEST_SMALL - instance::FIELDS) / slot::SIZE) as usize;

    pub fn tag(&self) -> Tag {
        match self.kind {
            Kind::Tuple => Tag::Tuple,
            Kind::Instance(_) => Tag::Instance,
            Kind::Method => Tag::Method,
            Kind::Complex => Tag::Object,
        }
    }

    pub fn class(&self) -> Option<ClassId> {
        if let Kind::Instance(class) = self.kind { Some(class) } else { None }
    }
}

pub fn new_header(tag: Tag) -> i64 {
    1 << (8 * header::COUNT) | (tag as i64) << (8 * header::TAG)
}

impl Specialiser<'_, '_> {
    pub(in crate::specialise) fn new_virtual(&mut self, kind: Kind, fields: Vec<Val>) -> Slot {
        self.virtuals_made += 1;
        self.path.virtuals.insert(self.virtuals_made, Virtual { kind, fields, order: Vec::new() });
        self.scratch(Val::stable(Content::Virtual(self.virtuals_made)))
    }

    pub(in crate::specialise) fn as_virtual(&self, slot: Slot) -> Option<(u32, &Virtual)> {
        let Content::Virtual(id) = self.content(slot) else { return None };
        Some((id, &self.path.virtuals[&id]))
    }

    /// The slots of a tuple's items, if it has not been allocated.
    pub(in crate::specialise) fn virtual_items(&self, slot: Slot) -> Option<Vec<Slot>> {
        let (id, tuple) = self.as_virtual(slot).filter(|(_, object)| object.kind == Kind::Tuple)?;
        Some((0..tuple.fields.len()).map(|index| Slot::Field(id, index)).collect())
    }

    /// Whether `content` is the object, or has it somewhere in its fields.
    pub(in crate::specialise) fn reaches(&self, content: Content, object: u32) -> bool {
        let Content::Virtual(id) = content else { return false };
        id == object || self.path.virtuals[&id].fields.iter().any(|field| self.reaches(field.content, object))
    }

    /// Called when a reference to it has gone.
    pub(super) fn release_virtual(&mut self, id: u32) {
        if self.path.values().any(|value| value.content == Content::Virtual(id)) {
            return;
        }
        let object = &self.path.virtuals[&id];
        // As in CPython, a tuple lets go of its items from the last, and an instance of its oldest attribute first.
        let mut order: Vec<usize> = (0..object.fields.len()).rev().collect();
        order.sort_by_key(|&index| object.order.iter().position(|&set| set as usize == index));
        for index in order {
            self.release(Slot::Field(id, index));
        }
        self.path.virtuals.remove(&id);
    }

    pub(in crate::specialise) fn allocate(&mut self, bytes: i32) -> Value {
        let dst = self.out.values.alloc(Class::Word);
        self.push(Inst::Allocate { dst, bytes: (bytes as u32).next_multiple_of(heap::GRANULE as u32) });
        dst
    }

    /// An object that ends with the variants, which start at `offset`.
    fn allocate_variants(&mut self, tag: Tag, offset: i32, variants: &[(Operand, Operand)]) -> Value {
        let pointer = self.allocate(offset + variants.len() as i32 * variant::SIZE);
        self.store(Width::U64, Address::at(pointer, 0), new_header(tag));
        for (&parts, index) in variants.iter().zip(0..) {
            self.store_parts(Address::at(pointer, offset + index * variant::SIZE), parts);
        }
        pointer
    }

    pub(in crate::specialise) fn new_cell(&mut self, content: Slot) -> Val {
        let parts = self.take_parts(content);
        let cell = self.allocate_variants(Tag::Cell, cell::CONTENT, &[parts]);
        Val::held(Content::tagged(Tag::Cell, cell.into()), Hold::Owned)
    }

    /// Empties the slot, and gives its variant with a count.
    pub(in crate::specialise) fn take_parts(&mut self, slot: Slot) -> (Operand, Operand) {
        self.own(slot);
        let parts = self.raw_parts(slot);
        self.path[slot] = Val::UNSET;
        parts
    }

    /// Allocates the object. The first slot that refers to it owns it.
    pub(in crate::specialise) fn materialise(&mut self, id: u32) {
        let count = self.path.virtuals[&id].fields.len();
        let mut contents = Vec::new();
        let mut fields = Vec::new();
        for index in 0..count {
            self.make_copy(id, index);
            self.own(Slot::Field(id, index));
            contents.push(self.content(Slot::Field(id, index)));
            fields.push(self.take_parts(Slot::Field(id, index)));
        }
        let object = self.path.virtuals.remove(&id).expect("a live object");
        let pointer = match object.kind {
            Kind::Instance(class) => self.allocate_instance(class, &object.order, &fields, &contents),
            Kind::Method => self.allocate_variants(Tag::Method, method::FUNCTION, &fields),
            Kind::Complex => {
                let (class, pointer) = (self.complex_class(), self.allocate(complex::SIZE));
                let words = [new_header(Tag::Object).into(), class, fields[0].1, fields[1].1];
                for (offset, word) in [0, complex::CLASS, complex::REAL, complex::IMAGINARY].into_iter().zip(words) {
                    self.store(Width::U64, Address::at(pointer, offset), word);
                }
                pointer
            }
            Kind::Tuple => {
                let pointer = self.allocate_variants(Tag::Tuple, tuple::ITEMS, &fields);
                self.store(Width::U64, Address::at(pointer, tuple::LENGTH), count as i64);
                pointer
            }
        };
        let mut hold = Hold::Owned;
        for value in self.path.values_mut().filter(|value| value.content == Content::Virtual(id)) {
            *value = Val::held(Content::tagged(object.tag(), pointer.into()), hold).guessed(value.guess);
            hold = Hold::Borrowed;
        }
    }

    /// Fills a field that starts as a copy of a class attribute, unless it has been set.
    fn make_copy(&mut self, id: u32, index: usize) {
        let Some(class) = self.path.virtuals[&id].class() else { return };
        let name = self.analyses.shapes.0[&class].fields[index];
        if let (Member::Copied(_, definer), true) =
            (self.member(class, name), self.path[Slot::Field(id, index)].is_unset())
        {
            let original = in_data(self.data.class_slot(definer, name));
            self.path[Slot::Field(id, index)] = self.load_any(original, Tags::ANY.with(Tag::Unset), Hold::Borrowed);
        }
    }

    fn allocate_instance(
        &mut self,
        class: ClassId,
        order: &[u32],
        fields: &[(Operand, Operand)],
        contents: &[Content],
    ) -> Value {
        let shape = &self.analyses.shapes.0[&class];
        let pointer = self.allocate(instance::FIELDS + fields.len() as i32 * slot::SIZE);
        let at = |offset| Address::at(pointer, offset);
        let header = in_data(self.data.class_header(class));
        let header = self.load(Class::Word, Width::U64, header);
        self.store(Width::U64, at(0), header);
        let record = in_data(self.data.static_at(Static::Class(class))).plus(variant::PAYLOAD);
        let record = self.load(Class::Word, Width::U64, record);
        self.store(Width::U64, at(instance::CLASS), record);
        self.store(Width::U64, at(instance::EXTRA), 0);
        self.store(Width::U32, at(instance::LAST_STAMP), order.len() as i64);
        self.store(Width::U32, at(instance::FIELD_COUNT), fields.len() as i64);
        for (index, &(tag, payload)) in (0..).zip(fields) {
            let stamp = order.iter().position(|&set| set == index).map_or(0, |position| position as i64 + 1);
            let field = at(instance::FIELDS + index as i32 * slot::SIZE);
            let tag_and_stamp = self.word(WordOp::Or, tag, stamp << (8 * slot::STAMP));
            self.store_parts(field, (tag_and_stamp, payload));
            if stamp != 0 {
                self.path.known.loaded(field, contents[index as usize]);
            }
        }
        if self.path.known.is_valid(self.data.class_header(class)) {
            self.path.known.has_shapes(pointer.into(), (shape.number, shape.number));
        }
        pointer
    }
}
