//! Lowers the typed IR to the machine IR: counts, allocation and the recursion depth become loads and stores, and
//! primitives and the program's data get their addresses.

use nilpy_abi::Tag;
use nilpy_abi::layout::{header, heap, state};
use nilpy_abi::primitive::Primitive;
use nilpy_ir::graph::BlockId;
use nilpy_ir::machine::{
    self, Address, Base, Builder, Call, Callee, Class, Condition, Edge, Inst, Relation, Value, Width, WordOp,
};
use nilpy_ir::typed;

use crate::simplify;

/// Where things are in the executable.
pub struct Addresses<'a> {
    pub data: u64,
    /// The runtime's record of hot state.
    pub state: u64,
    /// In the order of `Primitive::ALL`.
    pub primitives: &'a [u64],
}

pub fn lower(mut function: typed::Function, addresses: &Addresses) -> machine::Function {
    let mut builder = Builder::new(std::mem::take(&mut function.name));
    builder.function.values = std::mem::take(&mut function.values);
    builder.function.exits = std::mem::take(&mut function.exits);
    builder.function.stack_bytes = function.stack_bytes;
    builder.function.exit_handler = addresses.primitives[Primitive::Exit as usize];

    // Blocks are renumbered in the order of their code, with room for the three that each allocation adds.
    let mut numbers = vec![BlockId::ENTRY; function.graph.len()];
    let mut count = 0;
    for &id in &function.layout {
        numbers[id.index()] = BlockId(count);
        count +=
            1 + 3 * function.graph[id].insts.iter().filter(|inst| matches!(inst, typed::Inst::Allocate { .. })).count()
                as u32;
    }
    for _ in 1..count {
        builder.block();
    }

    let mut lowering = Lowering { builder, addresses };
    for &id in &function.layout {
        let block = &mut function.graph[id];
        lowering.builder.switch_to(numbers[id.index()]);
        lowering.builder.function.graph[numbers[id.index()]].head = std::mem::take(&mut block.head);
        std::mem::take(&mut block.insts).into_iter().for_each(|inst| lowering.instruction(inst));
        let mut end = block.end.clone();
        end.edges_mut().into_iter().for_each(|edge| edge.target = numbers[edge.target.index()]);
        if let machine::Terminator::Branch { condition, .. } = &mut end {
            lowering.place_condition(condition);
        }
        lowering.builder.end(end);
    }
    let mut function = lowering.builder.finish();
    simplify::run(&mut function);
    function
}

struct Lowering<'a> {
    builder: Builder,
    addresses: &'a Addresses<'a>,
}

impl Lowering<'_> {
    fn state(&self, offset: i32) -> Address {
        Address::absolute(self.addresses.state).plus(offset)
    }

    fn is_counted(tag: Option<Value>) -> Option<Condition> {
        tag.map(|tag| Condition::Word(Relation::AboveEqual, tag.into(), (Tag::FIRST_COUNTED as i64).into()))
    }

    fn instruction(&mut self, inst: typed::Inst) {
        let lowered = match inst {
            typed::Inst::Machine(mut inst) => {
                self.place(&mut inst);
                inst
            }
            typed::Inst::Retain { payload, tag } => Inst::AddToMemory {
                width: Width::U32,
                address: Address::at(payload, header::COUNT),
                amount: 1,
                when: Self::is_counted(tag),
            },
            typed::Inst::Release { payload, tag, at_zero } => Inst::CountDown {
                counter: payload,
                when: Self::is_counted(tag),
                on_zero: self.addresses.primitives[at_zero as usize],
            },
            typed::Inst::Allocate { dst, bytes } => return self.allocate(dst, bytes as i32),
            typed::Inst::Primitive { which, arguments, results, site, rare } => Inst::Call(Call {
                callee: Callee::Absolute(self.addresses.primitives[which as usize]),
                arguments,
                results,
                site,
                rare,
            }),
            typed::Inst::CheckDepth { frames, exit } => {
                let depth = self.builder.load(Width::U64, self.state(state::DEPTH));
                let deepest =
                    if frames == 1 { depth } else { self.builder.word(WordOp::Add, depth, i64::from(frames - 1)) };
                Inst::Guard {
                    condition: Condition::Memory(
                        Relation::Greater,
                        Width::U64,
                        self.state(state::DEPTH_LIMIT),
                        deepest.into(),
                    ),
                    exit,
                }
            }
            typed::Inst::CountFrames { frames, when } => {
                let when = when.filter(|condition| crate::specialise::decide(*condition).is_none());
                Inst::AddToMemory { width: Width::U64, address: self.state(state::DEPTH), amount: frames, when }
            }
            typed::Inst::Poll { exit } => Inst::Guard {
                condition: Condition::Memory(Relation::NotEqual, Width::U64, self.state(state::DEPTH_LIMIT), 0.into()),
                exit,
            },
        };
        self.builder.push(lowered);
    }

    /// Pops a free list, in the next three blocks.
    fn allocate(&mut self, dst: Value, bytes: i32) {
        let (start, list) = (self.builder.current, self.state(state::FREE_LISTS + 8 * (bytes / heap::GRANULE)));
        let [pop, refill, done] = [1, 2, 3].map(|after| BlockId(start.0 + after));
        let first = self.builder.load(Width::U64, list);
        let is_available = Condition::Word(Relation::NotEqual, first.into(), 0.into());
        self.builder.branch(is_available, pop, refill);

        self.builder.switch_to(pop);
        let next = self.builder.load(Width::U64, Address::at(first, heap::NEXT_FREE));
        self.builder.store(Width::U64, list, next);
        self.builder.jump(Edge { target: done, arguments: vec![first.into()] });

        self.builder.switch_to(refill);
        let fresh = self.builder.value(Class::Word);
        let callee = Callee::Absolute(self.addresses.primitives[Primitive::Refill as usize]);
        self.builder.push(Inst::Call(Call {
            callee,
            arguments: vec![i64::from(bytes).into()],
            results: vec![fresh],
            site: None,
            rare: true,
        }));
        self.builder.jump(Edge { target: done, arguments: vec![fresh.into()] });

        let graph = &mut self.builder.function.graph;
        (graph[pop].head.cold, graph[refill].head.cold) = (graph[start].head.cold, true);
        graph[done].head = machine::Head { parameters: vec![dst], cold: graph[start].head.cold };
        self.builder.switch_to(done);
    }

    fn place(&self, inst: &mut Inst) {
        match inst {
            Inst::Load { address, .. }
            | Inst::Store { address, .. }
            | Inst::AddressOf { address, .. }
            | Inst::AddToMemory { address, .. } => {
                self.place_address(address);
            }
            Inst::Test { condition, .. } | Inst::Select { condition, .. } | Inst::Guard { condition, .. } => {
                self.place_condition(condition)
            }
            _ => {}
        }
    }

    fn place_condition(&self, condition: &mut Condition) {
        if let Condition::Memory(_, _, address, _) = condition {
            self.place_address(address);
        }
    }

    fn place_address(&self, address: &mut Address) {
        if address.base == Base::Absolute {
            address.offset += Address::absolute(self.addresses.data).offset;
        }
    }
}
