//! Follows the types of one function's registers along its control flow.

use nilpy_ir::core::{Code, CodeKind, Collection, Constant, Inst, LocalKind, Op, Operand, Point, Reg};
use nilpy_ir::core::{CodeId, LoopState, Terminator};
use nilpy_ir::graph::BlockId;
use rustc_hash::FxHashMap;

use super::calls::Arguments;
use super::{Atom, Guesses, Place, Type};
use crate::program::{FunctionId, Name, Site};

/// A script that reuses a name for several purposes gets a type for each, up to this many names.
const MOST_FOLLOWED_GLOBALS: usize = 128;

/// One visit of one function.
struct Visit<'g, 'p> {
    guesses: &'g mut Guesses<'p>,
    id: FunctionId,
    code: &'p Code,
    /// The registers, then the globals that are followed like registers.
    state: Vec<Type>,
    followed: FxHashMap<Name, usize>,
}

impl Guesses<'_> {
    /// Returns the number of instructions visited.
    pub(super) fn visit(&mut self, id: FunctionId) -> usize {
        let program = self.program;
        let (code, flow) = (program[id].code, &program[id].flow);
        self.site = Site { function: id, point: Point(0) };
        self.functions[id.index()].results.resize(flow.point_count(), Type::NEVER);

        let names = if code.kind == CodeKind::Module { program.reassigned_globals(program[id].module) } else { &[] };
        let registers = code.register_count as usize;
        let followed: FxHashMap<_, _> = names.iter().copied().take(MOST_FOLLOWED_GLOBALS).zip(registers..).collect();
        let mut state = vec![self.atom(Atom::Unset); registers];
        state.resize(registers + followed.len(), Type::NEVER);
        for index in 0..code.parameters.count() {
            state[index as usize] = self.read(Place::Parameter(id, index));
        }

        let mut entries: Vec<Option<Vec<Type>>> = vec![None; code.graph.len()];
        let mut pending = vec![false; code.graph.len()];
        (entries[0], pending[0]) = (Some(state), true);
        let mut visit = Visit { guesses: self, id, code, state: Vec::new(), followed };
        let mut visited = 0;
        while pending.contains(&true) {
            for &block in flow.order() {
                if !std::mem::take(&mut pending[block.index()]) {
                    continue;
                }
                visit.state.clone_from(entries[block.index()].as_ref().expect("a pending block has a state"));
                visited += code.graph[block].insts.len() + 1;
                for (target, state) in visit.block(block) {
                    pending[target.index()] |= visit.merge(&mut entries[target.index()], state);
                }
            }
        }
        visited
    }
}

impl Visit<'_, '_> {
    fn merge(&mut self, entry: &mut Option<Vec<Type>>, state: Vec<Type>) -> bool {
        let Some(entry) = entry else {
            *entry = Some(state);
            return true;
        };
        let mut changed = false;
        for (old, new) in entry.iter_mut().zip(state) {
            let joined = self.guesses.join(*old, new);
            changed |= std::mem::replace(old, joined) != joined;
        }
        changed
    }

    /// Returns the states that leave the block.
    fn block(&mut self, id: BlockId) -> Vec<(BlockId, Vec<Type>)> {
        let block = &self.code.graph[id];
        let mut point = self.guesses.program[self.id].flow.start(id);
        let mut leaving = Vec::new();
        if block.head.is_loop_header {
            self.record_registers(point);
        }
        self.leave_for_handler(id, &mut leaving);
        for inst in &block.insts {
            self.guesses.site.point = point;
            self.instruction(inst);
            point.0 += 1;
            if matches!(inst.op, Op::Yield(_) | Op::Delegate(_) | Op::Unpack { .. }) {
                self.record_registers(point);
            }
        }
        self.leave_for_handler(id, &mut leaving);
        self.guesses.site.point = point;
        match block.end.kind {
            Terminator::Jump(target) => leaving.push((target, self.state.clone())),
            Terminator::Branch { condition, then, otherwise } => {
                let known = self.operand(condition);
                self.empty_if_taken(condition);
                for (target, outcome) in [(then, true), (otherwise, false)] {
                    if self.guesses.atoms(known)[..] != [Atom::Flag(!outcome)] {
                        leaving.push((target, self.narrowed(&block.insts, outcome)));
                    }
                }
            }
            Terminator::BranchSet { register, then, otherwise } => {
                let ty = self.state[register.index()];
                let steps_loop = matches!(block.insts.last(), Some(Inst { op: Op::IterNext(_), .. }));
                for (target, is_set) in [(then, true), (otherwise, false)] {
                    let mut state = self.state.clone();
                    state[register.index()] = self.guesses.types.filter(ty, |atom| (atom != Atom::Unset) == is_set);
                    if steps_loop || state[register.index()] != Type::NEVER || (is_set && ty == Type::NEVER) {
                        leaving.push((target, state));
                    }
                }
            }
            Terminator::Return(value) => {
                let ty = self.operand(value);
                self.guesses.write(Place::Returned(self.id), ty);
            }
            Terminator::Raise { .. } | Terminator::Reraise(_) => {}
        }
        leaving
    }

    fn leave_for_handler(&mut self, id: BlockId, leaving: &mut Vec<(BlockId, Vec<Type>)>) {
        if let Some(handler) = self.code.graph[id].head.handler {
            let mut state = self.state.clone();
            state[handler.exception.index()..self.code.register_count as usize].fill(self.guesses.atom(Atom::Unset));
            state[handler.exception.index()] = Type::UNKNOWN;
            leaving.push((handler.block, state));
        }
    }

    fn record_registers(&mut self, point: Point) {
        let registers = self.state[..self.code.register_count as usize].to_vec();
        self.guesses.functions[self.id.index()].registers.insert(point, registers);
    }

    /// The state in which the test that ends `insts` came out as `outcome`.
    fn narrowed(&mut self, insts: &[Inst], outcome: bool) -> Vec<Type> {
        let mut state = self.state.clone();
        let types = &mut self.guesses.types;
        match insts.last().map(|inst| &inst.op) {
            Some(&Op::Is { negated, left: Operand::Use(register), right: Operand::Constant(constant) })
                if self.code.constants[constant] == Constant::None =>
            {
                let ty = &mut state[register.index()];
                *ty = if outcome == negated {
                    types.filter(*ty, |atom| atom != Atom::None)
                } else {
                    types.of(Atom::None)
                };
            }
            Some(&Op::Truth { negated, value: Operand::Use(register) }) if outcome != negated => {
                state[register.index()] = types.filter(state[register.index()], |atom| atom != Atom::None);
            }
            Some(&Op::Truth { negated, value: Operand::Take(_) }) => {
                if let Some((register, classes)) = self.isinstance_test(&insts[..insts.len() - 1]) {
                    let ty = &mut state[register.index()];
                    *ty = self.guesses.narrow_by_class(*ty, classes, outcome != negated);
                }
            }
            _ => {}
        }
        state
    }

    /// Recognises `isinstance(local, classes)` at the end of `insts`.
    fn isinstance_test(&self, insts: &[Inst]) -> Option<(Reg, Type)> {
        let Op::Call { callee: Operand::Take(callee), arguments, .. } = &insts.last()?.op else { return None };
        let [Operand::Use(register), Operand::Take(classes)] = arguments[..] else { return None };
        let writer = |register| insts[..insts.len() - 1].iter().rposition(|inst| inst.dst == Some(register));
        matches!(&insts[writer(*callee)?].op, Op::LoadGlobal(name) if name == "isinstance").then_some(())?;
        let first_point = self.guesses.site.point.0 - insts.len() as u32 - 1;
        let point = Point(first_point + writer(classes)? as u32);
        Some((register, self.guesses.result(Site { function: self.id, point })))
    }

    fn operand(&mut self, operand: Operand) -> Type {
        match operand {
            Operand::Use(register) | Operand::Take(register) => {
                let ty = self.state[register.index()];
                let may_be_unset = self.guesses.types.atoms(ty).contains(&Atom::Unset);
                if may_be_unset { self.guesses.types.filter(ty, |atom| atom != Atom::Unset) } else { ty }
            }
            Operand::Constant(id) => self.guesses.of_constant(self.guesses.site, id),
        }
    }

    fn operands(&mut self, operands: &[Operand]) -> Vec<Type> {
        operands.iter().map(|&operand| self.operand(operand)).collect()
    }

    fn empty_if_taken(&mut self, operand: Operand) {
        if let Operand::Take(register) = operand {
            self.empty(register);
        }
    }

    fn empty(&mut self, register: Reg) {
        self.state[register.index()] = self.guesses.atom(Atom::Unset);
    }

    fn instruction(&mut self, inst: &Inst) {
        let mut written = Vec::new();
        let mut result = self.operation(&inst.op, &mut written);
        if let Some(flag) = self.flag_set_by(inst) {
            result = self.guesses.atom(Atom::Flag(flag));
        }
        let site = self.guesses.site;
        let calls_user_code = self.guesses.functions[self.id.index()].callees.contains_key(&site.point);
        let reads_the_heap = !matches!(inst.op, Op::Move(_) | Op::Binary { .. } | Op::Unary(..) | Op::Compare { .. });
        if self.guesses.settled && result == Type::NEVER && reads_the_heap && !calls_user_code {
            let mut has_operands = true;
            for operand in inst.op.operands() {
                has_operands &= self.operand(operand) != Type::NEVER;
            }
            result = if has_operands { Type::UNKNOWN } else { result };
        }
        for operand in inst.op.operands() {
            self.empty_if_taken(operand);
        }
        for (register, ty) in written.into_iter().chain(inst.dst.map(|dst| (dst, result))) {
            self.state[register.index()] = ty;
        }
        self.guesses.functions[self.id.index()].results[site.point.0 as usize] = result;
    }

    /// A fused loop keeps, in a temporary, whether it is fused. Following both ways would mix their items' types.
    fn flag_set_by(&self, inst: &Inst) -> Option<bool> {
        let (Op::Move(Operand::Constant(id)), Some(dst)) = (&inst.op, inst.dst) else { return None };
        let Constant::Bool(flag) = self.code.constants[*id] else { return None };
        let tests_it = |&block: &BlockId| {
            let block = &self.code.graph[block];
            block.insts.is_empty()
                && matches!(block.end.kind, Terminator::Branch { condition, .. } if condition == Operand::Use(dst))
        };
        let is_temporary = dst.index() >= self.code.locals.len();
        (is_temporary && self.guesses.program[self.id].flow.order().iter().any(tests_it)).then_some(flag)
    }

    /// Gives the result's type, and adds to `written` the other registers that change.
    fn operation(&mut self, op: &Op, written: &mut Vec<(Reg, Type)>) -> Type {
        let program = self.guesses.program;
        let types = self.operands(&op.operands());
        let function = &program[self.id];
        let g = &mut *self.guesses;
        let unset = g.atom(Atom::Unset);
        match op {
            Op::Move(_) => return types[0],
            Op::Clear(register) => written.push((*register, unset)),
            Op::LoadGlobal(name) => {
                let followed = self.followed.get(&Name::from(name.as_str())).map(|&index| self.state[index]);
                return followed.filter(|&ty| ty != Type::NEVER).unwrap_or_else(|| g.global(name.as_str().into()));
            }
            Op::StoreGlobal(name, _) => {
                if let Some(&index) = self.followed.get(&Name::from(name.as_str())) {
                    self.state[index] = types[0];
                }
                g.write(Place::Global(function.module, name.as_str().into()), types[0]);
            }
            Op::LoadName(name) if function.stored_names.contains(&Name::from(name.as_str())) => {
                return g.read(Place::ClassAttribute(self.id.as_class(), name.as_str().into()));
            }
            Op::LoadName(name) => return g.global(name.as_str().into()),
            Op::StoreName(name, _) => {
                g.write(Place::ClassAttribute(self.id.as_class(), name.as_str().into()), types[0])
            }
            Op::MakeCell(register) => {
                let content = self.operand(Operand::Use(*register));
                self.guesses.write(Place::Cell(self.id, *register), content);
                written.push((*register, Type::UNKNOWN));
            }
            Op::LoadCell(register) => return g.read(g.cell(self.id, *register)),
            Op::StoreCell(register, _) => g.write(g.cell(self.id, *register), types[0]),

            Op::Unary(op, _) => return g.unary(*op, types[0]),
            Op::Binary { op, in_place, .. } => return g.binary(*op, *in_place, types[0], types[1]),
            Op::Compare { op, .. } => return g.compare(*op, types[0], types[1]),
            Op::Is { .. } => return g.atom(Atom::Bool),
            Op::Contains { .. } => {
                g.special(types[1], "__contains__", &types[..1]);
                return g.atom(Atom::Bool);
            }
            Op::Truth { .. } => return g.truth(types[0]),

            Op::GetAttr { name, .. } => return g.get_attribute(types[0], name.as_str().into()),
            Op::LoadMethod { name, receiver, .. } => {
                written.push((*receiver, g.join(types[0], unset)));
                return g.get_attribute(types[0], name.as_str().into());
            }
            Op::SetAttr { object, name, .. } => {
                let on_self = *object == Operand::Use(Reg(0));
                g.set_attribute(types[0], name.as_str().into(), types[1], on_self);
            }
            Op::DeleteAttr { name, .. } => g.set_attribute(types[0], name.as_str().into(), Type::NEVER, false),
            Op::GetItem { .. } => return g.get_item(types[0], types[1]),
            Op::SetItem { .. } => g.set_item(types[0], types[1], types[2]),
            Op::DeleteItem { .. } => drop(g.special(types[0], "__delitem__", &types[1..])),
            Op::SetSlice { .. } => {
                let slice = g.atom(Atom::Slice);
                g.set_item(types[0], slice, types[4]);
            }
            Op::GetSlice { .. } => {
                let slice = g.atom(Atom::Slice);
                return g.get_item(types[0], slice);
            }

            Op::Call { receiver, keywords, .. } => {
                written.extend(receiver.map(|register| (register, unset)));
                return g.call(types[0], &Arguments::new(&types[1..], keywords));
            }
            Op::CallSpread { .. } => return g.call_spread(types[0], types[1], types.get(2).copied()),
            Op::IsBuiltin(_, name) => {
                let builtin = g.atom(Atom::Library(format!("builtins.{name}").into()));
                return g.atom(if types[0] == builtin { Atom::Flag(true) } else { Atom::Bool });
            }

            Op::Build(collection, _) => return g.build(*collection, &types),
            Op::Append(collection, register, _) => {
                let container = self.state[register.index()];
                match collection {
                    Collection::Dict => g.set_item(container, types[0], types[1]),
                    _ => g.add_items(container, types[0]),
                }
            }
            Op::Format { .. } => return g.atom(Atom::Str),
            Op::Unpack { targets, star, .. } => {
                written.extend(targets.iter().copied().zip(g.unpack(types[0], targets.len(), *star)));
            }
            Op::IterStart { state, .. } => start_loop(g, *state, types[0], 1, written),
            Op::ReversedStart { state, .. } => start_loop(g, *state, types[0], -1, written),
            Op::RangeStart { state, .. } => {
                let int = g.atom(Atom::Int);
                let is_literal = matches!(g.atoms(types[2])[..], [Atom::Literal(_)]);
                let step = if is_literal { types[2] } else { int };
                written.extend([(state.source(), int), (state.cursor(), int), (state.step(), step)]);
            }
            Op::IterNext(state) => {
                return g.for_atoms(self.state[state.source().index()], |g, atom| match atom {
                    Atom::Int => g.atom(Atom::Int),
                    _ => g.items_of_atom(atom),
                });
            }

            Op::MakeFunction { code, defaults, keyword_defaults, .. } => {
                return self.make_function(*code, defaults, keyword_defaults);
            }
            Op::MakeClass { .. } => return g.make_class(types[0], types[1], types.len() > 2),
            Op::Import { module, names, level } => return g.import(module, names.is_some(), *level),
            Op::ImportFrom { name, .. } => return g.get_attribute(types[0], name.as_str().into()),
            Op::Yield(_) => {
                g.write(Place::Yielded(self.id), types[0]);
                let (sent, none) = (g.read(Place::Sent(self.id)), g.atom(Atom::None));
                return g.join(sent, none);
            }
            Op::Delegate(_) => return g.delegate(types[0]),
            Op::Intrinsic(which, _) => return g.intrinsic(*which, &types),
            Op::FrameIntrinsic(..) => return Type::UNKNOWN,
            Op::CheckBound(_) | Op::DeleteGlobal(_) | Op::DeleteName(_) | Op::DeleteCell(_) => {}
        }
        self.guesses.atom(Atom::None)
    }

    fn make_function(&mut self, code: CodeId, defaults: &[Operand], keyword: &[(smol_str::SmolStr, Operand)]) -> Type {
        let program = self.guesses.program;
        let made = program.function_of(program[self.id].module, code);
        let made_code = program[made].code;
        let positional = (made_code.parameters.positional - defaults.len() as u32..).zip(defaults.iter().copied());
        let named = keyword.iter().filter_map(|(name, value)| Some((program[made].parameter_named(name)?, *value)));
        for (index, value) in positional.chain(named) {
            let ty = self.operand(value);
            self.guesses.write(Place::Default(made, index), ty);
        }
        self.guesses.atom(Atom::Function(made))
    }
}

fn start_loop(guesses: &mut Guesses, state: LoopState, iterable: Type, step: i128, written: &mut Vec<(Reg, Type)>) {
    let mut types = [Type::NEVER; 3];
    for &atom in guesses.atoms(iterable).iter() {
        let atom = guesses.behind(atom, "__iter__");
        let atoms = match atom {
            Atom::List(_) | Atom::Record(..) | Atom::Tuple(_) | Atom::Text(_) | Atom::Str | Atom::Bytes => {
                [atom, Atom::Int, Atom::Literal(step)]
            }
            Atom::Range => [Atom::Int; 3],
            Atom::Generator(_) => [atom, Atom::None, Atom::None],
            Atom::Unknown | Atom::Library(_) => [Atom::Unknown; 3],
            Atom::None => continue,
            _ => {
                let items = guesses.items_of_atom(atom);
                [guesses.container(Atom::Sequence, 0, items), Atom::None, Atom::None]
            }
        };
        for (ty, atom) in types.iter_mut().zip(atoms) {
            let added = guesses.atom(atom);
            *ty = guesses.join(*ty, added);
        }
    }
    written.extend([state.source(), state.cursor(), state.step()].into_iter().zip(types));
}

impl Guesses<'_> {
    /// The cell that a register holds, named by the function that made it.
    pub fn cell(&self, mut function: FunctionId, mut register: Reg) -> Place {
        let program = self.program;
        while program[function].code.locals[register.index()].kind == LocalKind::Captured
            && let Some(definition) = &program[function].definition
        {
            register = definition.captures[program[function].closure_index(register)];
            function = definition.site.function;
        }
        Place::Cell(function, register)
    }
}
