//! Where paths merge.

use indexmap::IndexMap;
use nilpy_abi::Tag;
use nilpy_ir::machine::{Class, Edge, Operand, Terminator};
use nilpy_terms::integers::Range;
use rustc_hash::FxBuildHasher;

use super::{Content, Hold, Path, Slot, Val};
use crate::representation::Tags;
use crate::specialise::data::Static;
use crate::specialise::{Flow, Specialiser};

/// How a slot's value crosses an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Int(Range),
    Float,
    /// This `bool`.
    Flag(bool),
    Static(Static),
    Variant(Tags),
}

/// What a slot holds, as far as unallocated objects go.
#[derive(PartialEq)]
enum Skeleton {
    Leaf,
    Object(super::Kind, Vec<u32>, Vec<Skeleton>),
    /// The object that was met in that place in the order.
    Again(usize),
}

impl Specialiser<'_, '_> {
    /// Goes on with all the paths as one.
    pub(in crate::specialise) fn merge(&mut self, mut paths: Vec<Path>) -> Flow<()> {
        if paths.len() <= 1 {
            self.switch_to(paths.pop()?);
            return Some(());
        }
        let leaves = self.align(&mut paths);
        let mut differing = Vec::new();
        for position in 0..leaves[0].len() {
            self.prefer_borrowing(&mut paths, &leaves, position);
            let values: Vec<Val> = paths.iter().zip(&leaves).map(|(path, leaves)| path[leaves[position]]).collect();
            let guess = values.iter().fold(values[0].guess, |all, value| self.guesses.types.join(all, value.guess));
            paths[0][leaves[0][position]].guess = guess;
            if values.iter().any(|value| (value.content, value.hold) != (values[0].content, values[0].hold)) {
                let form = values.iter().map(|value| self.form_of(value.content)).reduce(|a, b| self.wider(a, b));
                differing.push((position, form.expect("some path"), common_hold(&values)));
            }
        }

        let mut edges: Vec<Vec<Operand>> = Vec::new();
        for (path, leaves) in paths.iter_mut().zip(&leaves) {
            self.on(path, |s| {
                let operands =
                    differing.iter().flat_map(|&(position, form, hold)| s.cross(leaves[position], form, hold));
                edges.push(operands.collect());
            });
        }
        let block = self.new_block(paths.iter().all(|path| self.is_cold_path(path)));
        let mut merged = Path { block, is_placed: false, ..paths[0].clone() };
        // Slots that agree on every path share a parameter, and so are still known to hold the same value.
        let (mut parameters, mut next) = (IndexMap::<(Vec<Operand>, Class), Operand, FxBuildHasher>::default(), 0);
        for &(position, form, hold) in &differing {
            let content = self.content_in(form, |s, class| {
                let arguments: Vec<Operand> = edges.iter().map(|edge| edge[next]).collect();
                next += 1;
                if arguments.iter().all(|&argument| argument == arguments[0]) {
                    return arguments[0];
                }
                *parameters.entry((arguments, class)).or_insert_with(|| s.parameter(block, class).into())
            });
            let slot = leaves[0][position];
            merged[slot] = Val::held(content, hold).guessed(merged[slot].guess);
        }
        for (index, path) in paths.iter().enumerate() {
            let arguments = parameters.keys().map(|(arguments, _)| arguments[index]).collect();
            self.out.graph[path.block].end = Terminator::Jump(Edge { target: block, arguments });
            merged.known.intersect(&path.known);
            merged.calls = merged.calls.max(path.calls);
        }
        self.switch_to(merged);
        Some(())
    }

    /// Where paths own a value only because they made a call, they give it back, so that the others need not take it.
    fn prefer_borrowing(&mut self, paths: &mut [Path], leaves: &[Vec<Slot>], position: usize) {
        let values = || paths.iter().zip(leaves).map(|(path, leaves)| (path, path[leaves[position]]));
        let borrower = values().find(|(path, value)| value.hold == Hold::Borrowed && !self.is_cold_path(path));
        let Some((borrower, lent)) = borrower.filter(|_| !self.has_finalisers()) else { return };
        let can_give_back = |(path, value): (&Path, Val)| match value.hold {
            Hold::Owned => {
                path.calls > borrower.calls && value.content.counted_payload() == lent.content.counted_payload()
            }
            hold => hold != Hold::InFrame,
        };
        if values().all(can_give_back) {
            for (path, slot) in paths.iter_mut().zip(leaves.iter().map(|leaves| leaves[position])) {
                if path[slot].hold == Hold::Owned {
                    self.on(path, |s| s.give_back(slot));
                }
            }
        }
    }

    /// Works on a path other than the current one.
    pub(in crate::specialise) fn on<T>(&mut self, path: &mut Path, work: impl FnOnce(&mut Self) -> T) -> T {
        let current = self.switch_to(std::mem::replace(path, Path::empty(path.block)));
        let result = work(self);
        *path = std::mem::replace(&mut self.path, current);
        result
    }

    /// Allocates objects and evaluates arithmetic until the paths agree on what is not. Gives each path's other
    /// slots, in corresponding order.
    fn align(&mut self, paths: &mut [Path]) -> Vec<Vec<Slot>> {
        loop {
            let (skeletons, leaves): (Vec<_>, Vec<_>) = paths.iter().map(skeleton).unzip();
            let differs = |&index: &usize| skeletons.iter().any(|other| other[index] != skeletons[0][index]);
            let is_uneven_lazy = |&position: &usize| {
                let mut contents = paths.iter().zip(&leaves).map(|(path, leaves)| path[leaves[position]].content);
                contents.clone().any(|content| matches!(content, Content::Lazy(_)))
                    && contents.any(|content| content != paths[0][leaves[0][position]].content)
            };
            let slots: Vec<Slot> = match (0..skeletons[0].len()).find(differs) {
                Some(index) => vec![Slot::Stack(index); paths.len()],
                None => match (0..leaves[0].len()).find(is_uneven_lazy) {
                    Some(position) => leaves.iter().map(|leaves| leaves[position]).collect(),
                    None => return leaves,
                },
            };
            for (path, slot) in paths.iter_mut().zip(slots) {
                if matches!(path[slot].content, Content::Virtual(_) | Content::Lazy(_)) {
                    self.on(path, |s| s.raw_parts(slot));
                }
            }
        }
    }

    pub(in crate::specialise) fn form_of(&self, content: Content) -> Form {
        match content {
            Content::Variant { payload: Operand::Constant(flag), tags, .. } if tags == Tag::Bool.into() => {
                Form::Flag(flag != 0)
            }
            Content::Variant { tags, .. } => Form::Variant(tags),
            Content::Int { range, .. } => Form::Int(range),
            Content::Float(_) => Form::Float,
            Content::Static(value) => Form::Static(value),
            Content::Lazy(_) | Content::Virtual(_) => unreachable!("only allocated values cross edges"),
        }
    }

    pub(in crate::specialise) fn tags_of_form(&self, form: Form) -> Tags {
        match form {
            Form::Int(range) if range.within(Range::SIGNED) => Tag::Int.into(),
            Form::Int(_) => Tags::WORD,
            Form::Float => Tag::Float.into(),
            Form::Flag(_) => Tag::Bool.into(),
            Form::Static(value) => value.tag(self.program).map_or(Tags::ANY, Tags::from),
            Form::Variant(tags) => tags,
        }
    }

    /// The narrowest form that fits both.
    pub(in crate::specialise) fn wider(&self, one: Form, other: Form) -> Form {
        match (one, other) {
            _ if one == other => one,
            (Form::Int(one), Form::Int(other)) if one.union(other).fits_word() => Form::Int(one.union(other)),
            _ => Form::Variant(self.tags_of_form(one).with(self.tags_of_form(other))),
        }
    }

    /// Gives a slot's value the hold, and the operands that carry it over an edge in that form.
    pub(in crate::specialise) fn cross(&mut self, slot: Slot, form: Form, hold: Hold) -> Vec<Operand> {
        match hold {
            Hold::InFrame => self.put_in_frame(slot),
            Hold::Owned if matches!(form, Form::Variant(_)) => self.own(slot),
            _ => self.leave_frame(slot),
        }
        match form {
            Form::Static(_) | Form::Flag(_) => Vec::new(),
            Form::Int(range) if range.constant().is_some() => Vec::new(),
            Form::Int(_) | Form::Float => vec![self.raw_parts(slot).1],
            Form::Variant(tags) => {
                let (tag, payload) = self.parts(slot);
                tags.only().is_none().then_some(tag).into_iter().chain(has_payload(tags).then_some(payload)).collect()
            }
        }
    }

    /// The value that arrives in a form, from the operands that `next` gives in the order of `cross`.
    pub(in crate::specialise) fn content_in(
        &mut self,
        form: Form,
        mut next: impl FnMut(&mut Self, Class) -> Operand,
    ) -> Content {
        match form {
            Form::Static(value) => Content::Static(value),
            Form::Flag(flag) => Val::bool(i64::from(flag).into()).content,
            Form::Int(range) if range.constant().is_some() => Val::int(0.into(), range).content,
            Form::Int(range) => Content::Int { bits: next(self, Class::Word), range },
            Form::Float => Content::Float(next(self, Class::Double)),
            Form::Variant(tags) => {
                let tag = tags.only().map_or_else(|| next(self, Class::Word), |tag| (tag as i64).into());
                let payload = if has_payload(tags) { next(self, Class::Word) } else { 0.into() };
                Content::Variant { tag, payload, tags }
            }
        }
    }
}

fn has_payload(tags: Tags) -> bool {
    !tags.within(Tags::of(&[Tag::Unset, Tag::None, Tag::NotImplemented, Tag::Ellipsis]))
}

/// The hold that all the values can be given.
fn common_hold(values: &[Val]) -> Hold {
    let has = |hold| values.iter().any(|value| value.hold == hold);
    if values.iter().all(|value| value.hold == Hold::InFrame) {
        Hold::InFrame
    } else if has(Hold::Owned) || has(Hold::InFrame) {
        Hold::Owned
    } else if has(Hold::Borrowed) {
        Hold::Borrowed
    } else {
        Hold::Stable
    }
}

/// The skeleton of each slot on the stack, and all the slots that hold no unallocated object.
fn skeleton(path: &Path) -> (Vec<Skeleton>, Vec<Slot>) {
    fn walk(path: &Path, slot: Slot, met: &mut Vec<u32>, leaves: &mut Vec<Slot>) -> Skeleton {
        let Content::Virtual(id) = path[slot].content else {
            leaves.push(slot);
            return Skeleton::Leaf;
        };
        if let Some(position) = met.iter().position(|&known| known == id) {
            return Skeleton::Again(position);
        }
        met.push(id);
        let object = &path.virtuals[&id];
        let fields = (0..object.fields.len()).map(|index| walk(path, Slot::Field(id, index), met, leaves));
        Skeleton::Object(object.kind, object.order.clone(), fields.collect())
    }
    let (mut met, mut leaves) = (Vec::new(), Vec::new());
    ((0..path.slots.len()).map(|index| walk(path, Slot::Stack(index), &mut met, &mut leaves)).collect(), leaves)
}
