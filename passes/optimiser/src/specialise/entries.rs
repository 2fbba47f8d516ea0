//! The ways into a typed body.
//!
//! A direct call passes 0 for a frame and a point (if the function has a loop), the function object (unless it is static), and
//! the parameters as its signature says. A generic body passes only the first two, at a loop header or after a `yield`.

use nilpy_abi::Tag;
use nilpy_abi::layout::{function, tuple, variant};
use nilpy_abi::plan::Cause;
use nilpy_abi::primitive::{CONTINUE, Primitive};
use nilpy_ir::core::{self, CodeKind, Point, Reg};
use nilpy_ir::graph::BlockId;
use nilpy_ir::machine::{self, Call, Callee, Class, Operand, Terminator, Width};
use nilpy_ir::typed::{self, Inst};
use nilpy_terms::integers::Range;

use super::data::Static;
use super::emit::equal;
use super::headers::Contexts;
use super::state::{Content, Hold, Path, Val};
use super::{Specialiser, Unit};
use crate::inference::Place;
use crate::program::FunctionId;
use crate::representation::{Representation, Tags};

impl Specialiser<'_, '_> {
    pub(super) fn whole_body(&mut self) {
        let function = &self.program[self.frame().function];
        let is_called = function.code.kind == CodeKind::Function;
        let mut point = Operand::Constant(0);
        if function.takes_frame() {
            [self.entered_with, point] = [(); 2].map(|()| self.parameter(BlockId::ENTRY, Class::Word).into());
        }
        let dispatch = function.takes_frame().then(|| self.new_block(is_called));
        let mut start = Vec::new();
        if is_called {
            self.enter_by_call(dispatch);
            start.push(self.take_path());
        } else {
            self.end(Terminator::Jump(dispatch.expect("it is entered with a frame").into()));
            if function.code.kind != CodeKind::Module {
                self.enter_from_frame(false);
                start.push(self.take_path());
            }
        }
        self.walk(start);

        for header in std::mem::take(&mut self.headers).iter().filter(|header| !header.has_frame_entry) {
            self.frame_mut().point = function.flow.start(header.core_block);
            self.enter_loop_from_frame(header);
        }
        if let Some(dispatch) = dispatch {
            self.dispatch_on_point(dispatch, point);
        }
        self.settle_depth_counting();
    }

    fn enter_by_call(&mut self, dispatch: Option<BlockId>) {
        let id = self.frame().function;
        let closure = if self.program[id].is_defined_once() {
            Val::known(Static::Function(id))
        } else {
            Val::stable(Content::tagged(Tag::Closure, self.parameter(BlockId::ENTRY, Class::Word).into()))
        };
        for (&representation, index) in self.analyses.signatures.parameters[&id].iter().zip(0..) {
            let mut word = |class| Operand::from(self.parameter(BlockId::ENTRY, class));
            let content = match representation {
                Representation::Raw(Tag::Float) => Content::Float(word(Class::Double)),
                Representation::Raw(tag) => {
                    let payload = word(Class::Word);
                    self.unboxed(tag, payload)
                }
                Representation::Unsigned => Content::Int { bits: word(Class::Word), range: Range::UNSIGNED },
                Representation::Variant => {
                    Content::Variant { tag: word(Class::Word), payload: word(Class::Word), tags: Tags::ANY }
                }
            };
            let hold = if self.analyses.owns_parameter(self.program, id, index) { Hold::Owned } else { Hold::Stable };
            self.scratch(Val::held(content, hold).guessed(self.guesses.of(Place::Parameter(id, index))));
        }
        if let Some(dispatch) = dispatch {
            let called = self.new_block(false);
            self.end(Terminator::Branch {
                condition: equal(self.entered_with, 0),
                then: called.into(),
                otherwise: dispatch.into(),
            });
            self.continue_in(called);
        }
        self.fill_frame(closure);
        let exit = self.exit(Cause::Planned);
        self.exits.last_mut().expect("just made").is_counted = false;
        self.push(Inst::CheckDepth { frames: 1, exit });
        self.push(Inst::CountFrames { frames: 1, when: None });
    }

    /// Adds the rest of a frame's slots after its parameters.
    pub(super) fn fill_frame(&mut self, closure: Val) {
        let function = &self.program[self.frame().function];
        self.path.slots.resize(self.frame().base + function.code.register_count as usize, Val::UNSET);
        let closure = self.scratch(closure);
        let hold = if self.path[closure].hold == Hold::Stable { Hold::Stable } else { Hold::Borrowed };
        for (register, index) in function.captured().zip(0..) {
            let payload = self.payload(closure);
            let cells = self.at(payload, function::CLOSURE);
            let cells = self.load_fixed(Width::U64, cells);
            let cell = self.at(cells, tuple::ITEMS + index * variant::SIZE + variant::PAYLOAD);
            let (cell, slot) = (self.load_fixed(Width::U64, cell), self.register(register));
            self.path[slot] = Val::held(Content::tagged(Tag::Cell, cell), hold);
        }
        self.path.slots.pop();
    }

    /// Starts a path at the current point, with every register in the real frame.
    pub(super) fn enter_from_frame(&mut self, is_rare: bool) {
        let (code, site) = (self.code(), self.site());
        let block = self.new_block(is_rare);
        self.frame_entries.push((site.point, block));
        self.switch_to(Path::empty(block));
        let temporaries = self.program[site.function].flow.temporaries(code, site.point);
        for register in (0..code.register_count).map(Reg) {
            let is_cell =
                code.locals.get(register.index()).is_some_and(|local| local.kind == core::LocalKind::Captured);
            let tags = match temporaries.get(register) {
                core::Content::Set => Tags::ANY,
                _ if is_cell => Tag::Cell.into(),
                _ if site.point == Point(0)
                    && register.0 >= code.parameters.count()
                    && code.kind != CodeKind::Module
                    && !code.graph[BlockId::ENTRY].head.is_loop_header =>
                {
                    Tag::Unset.into()
                }
                core::Content::Either => Tags::ANY.with(Tag::Unset),
                core::Content::Unset => Tag::Unset.into(),
            };
            let address = self.frame_register(register.index());
            let value = match tags.only() {
                Some(Tag::Unset) => Val::UNSET,
                Some(tag) => Val::held(self.load_payload(address.plus(variant::PAYLOAD), tag), Hold::InFrame),
                None => self.load_any(address, tags, Hold::InFrame),
            };
            self.scratch(value.guessed(self.guesses.register(site, register)));
        }
    }

    fn dispatch_on_point(&mut self, block: BlockId, point: Operand) {
        self.switch_to(Path::empty(block));
        // Later points first: a generator is resumed more often than it is started.
        for (at, entry) in std::mem::take(&mut self.frame_entries).into_iter().rev() {
            let next = self.new_block(self.is_cold());
            self.end(Terminator::Branch {
                condition: equal(point, i64::from(at.0)),
                then: entry.into(),
                otherwise: next.into(),
            });
            self.continue_in(next);
        }
        self.end(Terminator::Return(vec![CONTINUE.into(), point]));
    }

    /// The check at the entry covers the frames of inlined functions too. A body that calls nothing need not count its own.
    fn settle_depth_counting(&mut self) {
        let counts = self.calls_out && self.code().kind == CodeKind::Function;
        for block in self.out.graph.blocks_mut() {
            block.insts.retain(|inst| self.calls_out || !matches!(inst, Inst::CountFrames { .. }));
            for inst in &mut block.insts {
                if let Inst::CheckDepth { frames, .. } = inst {
                    *frames = self.deepest_frame;
                }
            }
        }
        self.exits.iter_mut().for_each(|exit| exit.is_counted &= counts);
    }

    /// Calls a typed body with its parameters already in their representations.
    pub(super) fn call_typed_body(
        &mut self,
        callee: FunctionId,
        closure: Operand,
        parameters: Vec<Operand>,
        site: Option<u32>,
    ) -> [Operand; 2] {
        let function = &self.program[callee];
        let frame = function.takes_frame().then_some([Operand::Constant(0); 2]);
        let arguments = frame
            .into_iter()
            .flatten()
            .chain((!function.is_defined_once()).then_some(closure))
            .chain(parameters)
            .collect();
        self.call_for_variant(Callee::Function(self.analyses.bodies[&callee]), arguments, site)
    }

    pub(super) fn call_for_variant(
        &mut self,
        callee: Callee,
        arguments: Vec<Operand>,
        site: Option<u32>,
    ) -> [Operand; 2] {
        let results = [(); 2].map(|()| self.out.values.alloc(Class::Word));
        self.push(Inst::Machine(machine::Inst::Call(Call {
            callee,
            arguments,
            results: results.to_vec(),
            site,
            rare: false,
        })));
        results.map(Operand::from)
    }

    /// The operands that pass a value of the right kind, as a typed body takes it.
    pub(super) fn represent(
        &mut self,
        (tag, payload): (Operand, Operand),
        representation: Representation,
    ) -> Vec<Operand> {
        let is_double = matches!(payload, Operand::Value(value) if self.out.values[value] == Class::Double);
        match representation {
            Representation::Raw(Tag::Float) => vec![self.value(payload, Class::Double).into()],
            Representation::Raw(_) | Representation::Unsigned => vec![payload],
            Representation::Variant if is_double => vec![tag, self.convert(machine::UnaryOp::DoubleToBits, payload)],
            Representation::Variant => vec![tag, payload],
        }
    }
}

/// The entry that the function object points to: it takes variants, and goes to the typed body if their tags fit.
pub fn checked_entry(unit: &mut Unit, id: FunctionId) -> typed::Function {
    let mut contexts = Contexts::default();
    let mut s = Specialiser::new(unit, &mut contexts, id, 0);
    s.out.name.push_str(":entry");
    let [closure, parameters] = [(); 2].map(|()| Operand::from(s.parameter(BlockId::ENTRY, Class::Word)));
    let mismatch = s.new_block(true);
    let (mut arguments, mut lent) = (Vec::new(), Vec::new());
    for (&representation, index) in s.analyses.signatures.parameters[&id].iter().zip(0..) {
        let address = s.at(parameters, index as i32 * variant::SIZE);
        let value = s.load_any(address, Tags::ANY, Hold::Owned);
        let slot = s.scratch(value);
        let (tag, payload) = s.parts(slot);
        let fits = match representation {
            Representation::Raw(wanted) => Some(equal(tag, wanted as i64)),
            Representation::Unsigned => Some(equal(tag, s.tag_of_unsigned(payload))),
            Representation::Variant => None,
        };
        if let Some(condition) = fits {
            let next = s.new_block(false);
            s.end(Terminator::Branch { condition, then: next.into(), otherwise: mismatch.into() });
            s.continue_in(next);
            s.refine(slot, if let Representation::Raw(tag) = representation { tag.into() } else { Tags::WORD });
        }
        let parts = s.raw_parts(slot);
        arguments.extend(s.represent(parts, representation));
        if !s.analyses.owns_parameter(s.program, id, index) {
            lent.push(s.content(slot));
        }
    }
    let result = s.call_typed_body(id, closure, arguments, None);
    lent.into_iter().for_each(|content| s.emit_release(content));
    s.end(Terminator::Return(result.to_vec()));

    s.continue_in(mismatch);
    let results = vec![s.out.values.alloc(Class::Word), s.out.values.alloc(Class::Word)];
    let end = Terminator::Return(results.iter().map(|&value| value.into()).collect());
    s.push(Inst::Primitive {
        which: Primitive::GenericEntry,
        arguments: vec![closure, parameters],
        results,
        site: None,
        rare: false,
    });
    s.end(end);
    s.out
}
