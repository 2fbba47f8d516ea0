//! Lists. Their payloads are one array whatever their strategy, so a wrong guess of it costs a detour, not an exit.

use nilpy_abi::Tag;
use nilpy_abi::layout::list;
use nilpy_abi::plan::Then;
use nilpy_abi::primitive::Primitive;
use nilpy_ir::machine::{Address, Class, Condition, Operand, Relation, UnaryOp, Width, WordOp};
use nilpy_terms::integers::Range;

use crate::inference::{Atom, Place, Type};
use crate::representation::{Expected, Tags};
use crate::specialise::emit::always;
use crate::specialise::emit::{compare, equal};
use crate::specialise::state::new_header;
use crate::specialise::state::{Computation, Content, Hold, Slot, Val};
use crate::specialise::{Flow, Specialiser};

/// No container is larger than the address space.
pub const INDEX: Range = Range { low: 0, high: 1 << 56 };
const MIXED: i64 = list::MIXED as i64;

impl Specialiser<'_, '_> {
    /// Counts a negative index from the end. Exits unless it is within the length.
    pub(super) fn position(&mut self, index: Slot, length: Operand) -> Flow<Operand> {
        let (bits, range) = self.signed(index)?;
        let is_within = |position| compare(Relation::Below, position, length);
        if range.low >= 0 || range.high < 0 {
            let position = if range.low >= 0 { bits } else { self.word(WordOp::Add, length, bits) };
            return self.guard(is_within(position)).map(|()| position);
        }
        let computation = Computation::Position(bits, length);
        Some(self.path.known.result_of(computation).unwrap_or_else(|| {
            let [position] = self.unless(is_within(bits), [(bits, Class::Word)], true, |s| {
                let position = s.word(WordOp::Add, bits, length);
                s.guard_in_place(is_within(position));
                [position]
            });
            self.path.known.remember(computation, position);
            position
        }))
    }

    fn payload_address(&mut self, list: Operand, position: Operand) -> Address {
        let payloads = self.at(list, list::PAYLOADS);
        let payloads = self.load_changing(Width::U64, payloads);
        let payloads = self.at(payloads, 0);
        self.element(payloads, position, 3)
    }

    fn tag_address(&mut self, list: Operand, position: Operand) -> Address {
        let tags = self.at(list, list::TAGS);
        let tags = self.load(Class::Word, Width::U64, tags);
        let tags = self.at(tags, 0);
        self.element(tags, position, 0)
    }

    fn has_strategy(&mut self, list: Operand, tag: Operand) -> Condition {
        Condition::Memory(Relation::Equal, Width::U8, self.at(list, list::STRATEGY), tag)
    }

    /// The items of a list, or the values of a dict.
    pub(super) fn contents_guess(&mut self, list: Slot) -> Type {
        self.contents_of(self.path[list].guess)
    }

    fn contents_of(&mut self, containers: Type) -> Type {
        let atoms = self.guesses.atoms(containers);
        atoms.iter().fold(Type::NEVER, |all, atom| {
            let items = match *atom {
                Atom::List(origin) | Atom::Dict(origin) | Atom::Mapping(origin) => {
                    self.guesses.of(Place::Items(origin))
                }
                Atom::Unknown => Type::UNKNOWN,
                _ => Type::NEVER,
            };
            self.guesses.types.join(all, items)
        })
    }

    /// Borrows the item at a position that is within the list.
    pub(super) fn list_item(&mut self, list: Slot, position: Operand, guess: Type) -> Flow<Slot> {
        let list = self.payload(list);
        let value = match self.expected_of(guess) {
            Expected { tags, is_open: false } if let Some(tag) = tags.only() => {
                let (wanted, checked) = (Operand::Constant(tag as i64), Computation::Tagged(list, position, tag));
                if self.path.known.result_of(checked).is_none() {
                    let is_uniform = self.has_strategy(list, wanted);
                    self.unless(is_uniform, [], true, |s| {
                        let is_mixed = s.has_strategy(list, MIXED.into());
                        s.guard_in_place(is_mixed);
                        let address = s.tag_address(list, position);
                        s.guard_in_place(Condition::Memory(Relation::Equal, Width::U8, address, wanted));
                        []
                    });
                    self.path.known.remember(checked, wanted);
                }
                let address = self.payload_address(list, position);
                Val::held(self.load_payload(address, tag), Hold::Borrowed)
            }
            _ => {
                let (tag, address) = (self.item_tag(list, position), self.payload_address(list, position));
                Val::variant(tag, self.load(Class::Word, Width::U64, address), Tags::ANY, Hold::Borrowed)
            }
        };
        let item = self.scratch(value.guessed(guess));
        self.expect(item).map(|()| item)
    }

    fn item_tag(&mut self, list: Operand, position: Operand) -> Operand {
        let strategy = self.at(list, list::STRATEGY);
        let strategy = self.load(Class::Word, Width::U8, strategy);
        self.unless(equal(strategy, MIXED).negated(), [(strategy, Class::Word)], false, |s| {
            let address = s.tag_address(list, position);
            [s.load(Class::Word, Width::U8, address)]
        })[0]
    }

    pub(super) fn store_in_list(&mut self, list: Slot, index: Slot, value: Slot) -> Flow<Slot> {
        self.evaluate(value)?;
        self.expect(value)?;
        let (guess, length) = (self.contents_guess(list), self.size(list, Tag::List));
        let (position, expected) = (self.position(index, length)?, self.expected_of(guess));
        let ((tag, _), list) = (self.raw_parts(value), self.payload(list));
        let are_scalars =
            !expected.is_open && !expected.tags.meets(Tags::COUNTED) && !self.tags(value).meets(Tags::COUNTED);
        let is_same = self
            .tags(value)
            .only()
            .is_some_and(|tag| self.path.known.result_of(Computation::Tagged(list, position, tag)).is_some());

        let is_uniform = if is_same { always(true) } else { self.has_strategy(list, tag) };
        let [old_tag] = self.unless(is_uniform, [(tag, Class::Word)], expected.tags.only().is_some(), |s| {
            let is_mixed = s.has_strategy(list, MIXED.into());
            s.unless(is_mixed, [], true, |s| s.primitive(Primitive::ListMix, &[list], Class::Word));
            let address = s.tag_address(list, position);
            let old_tag = s.load(Class::Word, Width::U8, address);
            if are_scalars {
                s.guard_in_place(compare(Relation::Below, old_tag, Tag::FIRST_COUNTED as i64));
            }
            s.store(Width::U8, address, tag);
            [old_tag]
        });
        if !is_same {
            self.path.known.forget_item_tags();
        }
        let address = self.payload_address(list, position);
        let old = self.load(Class::Word, Width::U64, address);
        let old_tags = if is_same { self.tags(value) } else { Tags::ANY };
        let old = self.scratch(if are_scalars { Val::NONE } else { Val::variant(old_tag, old, old_tags, Hold::Owned) });
        let (_, payload) = self.give_away(value);
        self.store(Width::U64, address, payload);
        self.release_replaced(old);
        self.none()
    }

    pub(super) fn append_to_list(&mut self, list: Slot, value: Slot) -> Flow<Slot> {
        self.evaluate(value)?;
        self.expect(value)?;
        let guess = self.contents_guess(list);
        let is_mixed_rarely = self.expected_of(guess).tags.iter().count() <= 1;
        let (length, list) = (self.size(list, Tag::List), self.payload(list));
        let (tag, payload) = self.hand_over(value);
        let is_float = matches!(self.content(value), Content::Float(_));
        let in_runtime = |s: &mut Self| {
            let payload = if is_float { s.convert(UnaryOp::DoubleToBits, payload) } else { payload };
            s.primitive::<0>(Primitive::ListAppend, &[list, tag, payload], Class::Word);
        };
        let (length_address, capacity) = (self.at(list, list::LENGTH), self.at(list, list::CAPACITY));
        let grown = self.word(WordOp::Add, length, 1);
        let in_place = |s: &mut Self| {
            let address = s.payload_address(list, length);
            s.store(Width::U64, address, payload);
            s.store(Width::U64, length_address, grown);
        };
        self.either(
            Condition::Memory(Relation::Above, Width::U64, capacity, length),
            true,
            |s| {
                let is_uniform = s.has_strategy(list, tag);
                s.either(is_uniform, is_mixed_rarely, in_place, |s| {
                    let is_mixed = if is_mixed_rarely { always(false) } else { s.has_strategy(list, MIXED.into()) };
                    s.either(
                        is_mixed,
                        true,
                        |s| {
                            let address = s.tag_address(list, length);
                            s.store(Width::U8, address, tag);
                            in_place(s);
                        },
                        in_runtime,
                    );
                });
            },
            in_runtime,
        );
        let payloads = self.at(list, list::PAYLOADS);
        self.path.known.overwrite(payloads);
        self.set_length(length_address, grown);
        self.none()
    }

    fn set_length(&mut self, address: Address, length: Operand) {
        self.path.known.overwrite(address);
        self.path.known.forget_item_tags();
        self.path.known.remember(Computation::Changing(address), length);
    }

    /// A list in one block, if the items are few and of one kind. An empty one is ready for the kind that is expected.
    pub(super) fn short_list(&mut self, items: &[Slot]) -> Option<Slot> {
        let strategy = match items {
            [] => {
                let guess = self.contents_of(self.result_guess());
                self.expected_of(guess).tags.only().unwrap_or(Tag::Unset)
            }
            [first, ..] => self.tags(*first).only().filter(|&tag| items.iter().all(|&item| self.is(item, tag)))?,
        };
        let room = if items.is_empty() { list::FIRST_ROOM } else { items.len() as i32 | 1 };
        (room <= list::MOST_INLINE).then_some(())?;
        let payloads: Vec<Operand> = items.iter().map(|&item| self.hand_over(item).1).collect();
        items.iter().for_each(|&item| self.forget_if_spare(item));

        let list = self.allocate(list::INLINE + 8 * room);
        let at = |offset| Address::at(list, offset);
        let header =
            new_header(Tag::List) | (strategy as i64) << (8 * list::STRATEGY) | i64::from(room) << (8 * list::ROOM);
        let inline = self.address_of(at(list::INLINE));
        let (length, capacity) = ((items.len() as i64).into(), i64::from(room).into());
        let fields = [
            (0, header.into()),
            (list::LENGTH, length),
            (list::PAYLOADS, inline),
            (list::CAPACITY, capacity),
            (list::TAGS, 0.into()),
        ];
        for (offset, word) in fields.into_iter().chain((list::INLINE..).step_by(8).zip(payloads)) {
            self.store(Width::U64, at(offset), word);
        }
        Some(self.scratch(Val::held(Content::tagged(Tag::List, list.into()), Hold::Owned)))
    }

    /// `left + right`, in place if the left is about to be dropped.
    pub(super) fn join_lists(&mut self, left: Slot, right: Slot) -> Flow<Slot> {
        let lists = [left, right].map(|list| self.give_away(list).1);
        // What is borrowed may be one of the two, or an item of one.
        self.drop_dead_borrows();
        self.secure(Tags::COUNTED);
        let [joined] = self.primitive(Primitive::ListJoin, &lists, Class::Word);
        self.path.known.forget_heap();
        Some(self.scratch(Val::held(Content::tagged(Tag::List, joined), Hold::Owned)))
    }

    /// `list.pop(index)`
    pub(super) fn remove_from_list(&mut self, list: Slot, index: Slot) -> Flow<Slot> {
        let (length, list) = (self.size(list, Tag::List), self.payload(list));
        let position = self.position(index, length)?;
        let [tag, payload] = self.primitive(Primitive::ListRemove, &[list, position], Class::Word);
        self.forget_layout(list);
        let item = self.scratch(Val::variant(tag, payload, Tags::ANY, Hold::Owned));
        self.conclude(item, Then::Nothing)
    }

    pub(super) fn insert_in_list(&mut self, list: Slot, index: Slot, item: Slot) -> Flow<Slot> {
        self.evaluate(item)?;
        let (list, index, (tag, payload)) = (self.payload(list), self.payload(index), self.parts(item));
        self.hand_over(item);
        self.primitive::<0>(Primitive::ListInsert, &[list, index, tag, payload], Class::Word);
        self.forget_layout(list);
        self.none()
    }

    fn forget_layout(&mut self, list: Operand) {
        for field in [list::LENGTH, list::PAYLOADS] {
            let address = self.at(list, field);
            self.path.known.overwrite(address);
        }
        self.path.known.forget_item_tags();
    }

    pub(super) fn pop_from_list(&mut self, list: Slot) -> Flow<Slot> {
        let length = self.size(list, Tag::List);
        self.guard(equal(length, 0).negated())?;
        let last = self.word(WordOp::Subtract, length, 1);
        let item = self.list_item(list, last, self.result_guess())?;
        let list = self.payload(list);
        let address = self.at(list, list::LENGTH);
        self.store(Width::U64, address, last);
        self.set_length(address, last);
        self.path[item] = Val::held(self.content(item), Hold::Owned).guessed(self.path[item].guess);
        Some(item)
    }
}
