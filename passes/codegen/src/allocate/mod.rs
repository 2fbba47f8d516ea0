//! Register allocation, by regalloc2.
//!
//! Leaves a function that is no longer in SSA form: each value stands for one place, moves are copies, edges have no
//! arguments, and no two instructions share an exit. The entry's parameters say where the arguments must be put.

mod problem;

use std::iter::Peekable;
use std::{mem, slice};

use la_arena::{Arena, ArenaMap};
use nilpy_ir::graph::BlockId;
use nilpy_ir::machine::{Class, Exit, ExitId, Function, Inst, Operand, Terminator, Uses, Value};
use regalloc2::{Allocation, Edit, MachineEnv, Output, PReg, PRegSet, ProgPoint, RegClass, RegallocOptions};
use rustc_hash::FxHashMap;

use self::problem::{Problem, overwritten};
use crate::simplify::Constants;
use crate::{Convention, Encoder, Frame, Place, Register, Registers, index};

pub fn run<E: Encoder>(function: &mut Function, constants: &Constants) -> Frame {
    let problem = Problem::new::<E>(function, constants);
    let output = solve(&problem, &E::CONVENTION, &function.name);

    let mut used = Registers::default();
    let moved = output.edits.iter().map(|(_, Edit::Move { to, .. })| to);
    for physical in output.allocs.iter().chain(moved).filter_map(|allocation| allocation.as_reg()) {
        used.insert(Place::Register(register(physical)));
    }
    let saved: Vec<_> = used.intersection(E::CONVENTION.callee_saved).iter().collect();
    let bytes = (8 * (saved.len() + output.num_spillslots) + function.stack_bytes as usize).next_multiple_of(16) as i32;

    let mut rewriter = Rewriter {
        output: &output,
        edits: output.edits.iter().peekable(),
        constants,
        old_values: mem::take(&mut function.values),
        old_exits: mem::take(&mut function.exits),
        values: Arena::new(),
        exits: Arena::new(),
        names: FxHashMap::default(),
        frame: Frame { saved, bytes, places: ArenaMap::default() },
    };
    rewriter.function::<E>(function);
    (function.values, function.exits) = (rewriter.values, rewriter.exits);
    rewriter.frame
}

#[inline(never)]
fn solve(problem: &Problem<'_>, convention: &Convention, name: &str) -> Output {
    thread_local! {
        /// Its tables are kept from one function to the next.
        static CONTEXT: std::cell::RefCell<regalloc2::Ctx> = Default::default();
    }
    CONTEXT.with_borrow_mut(|context| {
        regalloc2::run_with_ctx(problem, &environment(convention), &RegallocOptions::default(), context)
            .unwrap_or_else(|error| panic!("cannot allocate registers for {name}: {error}"));
        mem::take(&mut context.output)
    })
}

fn environment(convention: &Convention) -> MachineEnv {
    let by_class = |registers: Registers| {
        [RegClass::Int, RegClass::Float, RegClass::Vector]
            .map(|class| registers.iter().map(physical).filter(|it| it.class() == class).collect::<PRegSet>())
    };
    let scratch = |class| Some(physical(convention.scratch(class)));
    MachineEnv {
        preferred_regs_by_class: by_class(convention.caller_saved),
        non_preferred_regs_by_class: by_class(convention.callee_saved),
        scratch_by_class: [scratch(Class::Word), scratch(Class::Double), None],
        fixed_stack_slots: Vec::new(),
    }
}

fn register_class(class: Class) -> RegClass {
    match class {
        Class::Word => RegClass::Int,
        Class::Double => RegClass::Float,
    }
}

fn physical(register: Register) -> PReg {
    PReg::new(register.number.into(), register_class(register.class))
}

fn register(physical: PReg) -> Register {
    let number = physical.hw_enc() as u8;
    if physical.class() == RegClass::Int { Register::word(number) } else { Register::double(number) }
}

struct Rewriter<'a> {
    output: &'a Output,
    edits: Peekable<slice::Iter<'a, (ProgPoint, Edit)>>,
    constants: &'a Constants,
    old_values: Arena<Class>,
    old_exits: Arena<Exit>,
    values: Arena<Class>,
    exits: Arena<Exit>,
    names: FxHashMap<(Place, Class), Value>,
    frame: Frame,
}

impl Rewriter<'_> {
    /// Visits instructions and operands in the order in which [`Problem`] lists them.
    fn function<E: Encoder>(&mut self, function: &mut Function) {
        let output = self.output;
        let parameters = &mut function.graph[BlockId::ENTRY].head.parameters;
        let mut position = regalloc2::Inst::new(0);
        let mut allocations = output.inst_allocs(position).iter();
        parameters.rename_uses(|value| self.next(&mut allocations, value));

        for block in function.graph.blocks_mut() {
            let mut insts = Vec::with_capacity(block.insts.len());
            for mut inst in mem::take(&mut block.insts) {
                if inst.is_line() {
                    insts.push(inst);
                    continue;
                }
                position = position.next();
                self.insert_moves(position, &mut insts);
                let overwritten = overwritten::<E>(&inst);
                let mut allocations = output.inst_allocs(position).iter();
                inst.rename_uses(|value| self.next(&mut allocations, value));
                for value in inst.definitions_mut() {
                    *value = self.next(&mut allocations, *value);
                }
                match &mut inst {
                    Inst::Guard { exit, .. } => self.exit(exit, ProgPoint::before(position), None),
                    Inst::Checked { exit, dst, .. } => {
                        self.exit(exit, ProgPoint::after(position), overwritten.map(|left| (left, *dst)));
                    }
                    _ => {}
                }
                insts.push(inst);
            }
            position = position.next();
            self.insert_moves(position, &mut insts);
            block.insts = insts;
            match &mut block.end {
                Terminator::Jump(edge) => edge.arguments.clear(),
                Terminator::Exit(exit) => self.exit(exit, ProgPoint::before(position), None),
                end => {
                    let mut allocations = output.inst_allocs(position).iter();
                    end.rename_uses(|value| self.next(&mut allocations, value));
                }
            }
        }
    }

    fn insert_moves(&mut self, position: regalloc2::Inst, insts: &mut Vec<Inst>) {
        while let Some(&(_, Edit::Move { from, to })) = self.edits.next_if(|edit| edit.0 <= ProgPoint::before(position))
        {
            let class = register(from.as_reg().or(to.as_reg()).expect("a move involves a register")).class;
            insts.push(Inst::Copy {
                dst: self.allocated(to, class),
                source: Operand::Value(self.allocated(from, class)),
            });
        }
    }

    /// `restored` is an operand, with the result in whose register the exit's stub recovers it.
    fn exit(&mut self, exit: &mut ExitId, point: ProgPoint, restored: Option<(Value, Value)>) {
        let mut located = self.old_exits[*exit].clone();
        located.values.rename_uses(|value| match (self.constants.get(value), restored) {
            (Some(&constant), _) => self.name(Place::Constant(constant), Class::Word),
            (_, Some((operand, result))) if operand == value => result,
            _ => self.allocated(self.find(value, point), self.old_values[value]),
        });
        *exit = self.exits.alloc(located);
    }

    fn find(&self, value: Value, point: ProgPoint) -> Allocation {
        let ranges = &self.output.debug_locations;
        let label = index(value) as u32;
        let started = ranges.partition_point(|&(other, from, ..)| (other, from) <= (label, point));
        let mut candidates = ranges[..started].iter().rev().take_while(|range| range.0 == label);
        candidates.find(|range| point < range.2).expect("the values of an exit are live").3
    }

    fn next(&mut self, allocations: &mut slice::Iter<'_, Allocation>, value: Value) -> Value {
        self.allocated(*allocations.next().expect("an allocation for each operand"), self.old_values[value])
    }

    fn allocated(&mut self, allocation: Allocation, class: Class) -> Value {
        let place = match allocation.as_reg() {
            Some(physical) => Place::Register(register(physical)),
            None => Place::Frame(-8 * (self.frame.saved.len() + allocation.index() + 1) as i32),
        };
        self.name(place, class)
    }

    fn name(&mut self, place: Place, class: Class) -> Value {
        *self.names.entry((place, class)).or_insert_with(|| {
            let value = self.values.alloc(class);
            self.frame.places.insert(value, place);
            value
        })
    }
}
