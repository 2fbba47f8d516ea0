//! Gives variables their registers, and lowers the reads, writes and deletions of names.

use nilpy_ir::core::{Constant, FrameIntrinsic, Local, LocalKind, Op, Operand, Parameters, Reg};
use rustc_hash::FxHashMap;
use smol_str::{SmolStr, format_smolstr};

use super::{Destination, Lowering};
use crate::Mode;
use crate::scopes::{Binding, CLASS_CELL, Consumer, ScopeId, ScopeKind, Scopes, Symbol};

/// The hidden variable of a fused `min`, `max` or `next`.
pub const BEST: &str = ".best";

#[derive(Clone, Copy)]
pub struct Variable {
    pub register: Reg,
    pub is_cell: bool,
    is_walrus_target: bool,
}

pub struct Variables {
    pub locals: Vec<Local>,
    /// Those of the code's scope, and of the scopes inlined in it.
    by_name: FxHashMap<(ScopeId, SmolStr), Variable>,
    pub class_cell: Option<Reg>,
}

enum Place {
    Variable(Variable),
    Global,
    Namespace,
}

impl Variables {
    pub fn lay_out(scopes: &Scopes, base: ScopeId, parameters: Parameters) -> Self {
        let mut this = Self { locals: Vec::new(), by_name: FxHashMap::default(), class_cell: None };
        let scope = &scopes.all[base];
        if let ScopeKind::Comprehension(_) = scope.kind {
            // Its parameters are the state of its first loop, of which CPython shows one.
            let kinds = [LocalKind::Plain, LocalKind::Inlined, LocalKind::Inlined];
            let names = (0..parameters.positional).map(|index| format_smolstr!(".{index}"));
            this.locals.extend(names.zip(kinds).map(|(name, kind)| Local { name, kind }));
        }
        let own = scope.symbols.iter().filter(|_| scope.is_function_like());
        let (mut cells, plain): (Vec<_>, Vec<_>) = own
            .filter(|(_, symbol)| matches!(symbol.binding, Binding::Local | Binding::Cell))
            .partition(|(_, symbol)| symbol.binding == Binding::Cell && !symbol.is_parameter);
        let kind = |symbol: &Symbol| if symbol.binding == Binding::Cell { LocalKind::Cell } else { LocalKind::Plain };
        plain.into_iter().for_each(|(name, symbol)| this.add(base, name, kind(symbol), symbol));
        this.add_inlined(scopes, base);
        cells.sort_by_key(|(name, _)| *name);
        cells.into_iter().for_each(|(name, symbol)| this.add(base, name, LocalKind::Cell, symbol));
        if scope.has_class_cell {
            this.class_cell = Some(Reg(this.locals.len() as u32));
            this.locals.push(Local { name: CLASS_CELL.into(), kind: LocalKind::Cell });
        }
        scope.captures.iter().for_each(|name| this.add(base, name, LocalKind::Captured, &Symbol::default()));
        this
    }

    fn add_inlined(&mut self, scopes: &Scopes, parent: ScopeId) {
        for &id in scopes.all[parent].children.iter().filter(|&&child| scopes.all[child].is_inlined) {
            for (name, symbol) in &scopes.all[id].symbols {
                if matches!(symbol.binding, Binding::Local | Binding::Cell) {
                    self.add(id, name, LocalKind::Inlined, symbol);
                }
            }
            if let Some(Consumer::Min | Consumer::Max | Consumer::Next) = scopes.all[id].consumer {
                self.add(id, &BEST.into(), LocalKind::Inlined, &Symbol::default());
            }
            self.add_inlined(scopes, id);
        }
    }

    fn add(&mut self, scope: ScopeId, name: &SmolStr, kind: LocalKind, symbol: &Symbol) {
        let variable = Variable {
            register: Reg(self.locals.len() as u32),
            is_cell: kind == LocalKind::Captured || symbol.binding == Binding::Cell,
            is_walrus_target: symbol.is_walrus_target,
        };
        self.by_name.insert((scope, name.clone()), variable);
        self.locals.push(Local { name: name.clone(), kind });
    }

    pub fn get(&self, scope: ScopeId, name: &SmolStr) -> Option<Variable> {
        self.by_name.get(&(scope, name.clone())).copied()
    }
}

impl Lowering<'_, '_> {
    pub fn make_cells(&mut self) {
        for (local, register) in self.variables.locals.iter().zip(0..) {
            if local.kind == LocalKind::Cell {
                self.out.effect(Op::MakeCell(Reg(register)));
            }
        }
    }

    /// The variable of the current scope, or of one that it is inlined in.
    pub fn variable(&self, name: &SmolStr) -> Variable {
        let mut outwards = std::iter::successors(Some(self.scope), |&scope| self.unit.scopes.all[scope].parent);
        outwards.find_map(|scope| self.variables.get(scope, name)).expect("scope analysis found an owner")
    }

    /// The variables that an inlined scope has for itself.
    pub fn inlined_variables(&self, scope: ScopeId) -> Vec<Variable> {
        self.unit.scopes.all[scope].symbols.keys().filter_map(|name| self.variables.get(scope, name)).collect()
    }

    fn place(&self, name: &SmolStr) -> Place {
        let scope = self.scope();
        match (scope.binding(name), scope.kind) {
            (Binding::DeclaredGlobal, _) => Place::Global,
            (Binding::Free, _) => Place::Variable(self.variable(name)),
            (_, ScopeKind::Module) if self.unit.options.mode == Mode::Module => Place::Global,
            (_, ScopeKind::Module | ScopeKind::Class) => Place::Namespace,
            (Binding::Global, _) => Place::Global,
            (Binding::Local | Binding::Cell, _) => Place::Variable(self.variable(name)),
        }
    }

    /// The register of a local that is no cell.
    pub fn plain_local(&self, name: &str) -> Option<Reg> {
        match self.place(&self.scope().mangle(name)) {
            Place::Variable(Variable { register, is_cell: false, .. }) => Some(register),
            _ => None,
        }
    }

    pub fn load(&mut self, name: &str, destination: Destination) -> Operand {
        if name == "__debug__" {
            let value = self.out.constant(Constant::Bool(self.unit.options.optimize == 0));
            return self.out.deliver(value, destination);
        }
        let name = self.scope().mangle(name);
        let op = match self.place(&name) {
            Place::Global => Op::LoadGlobal(name),
            Place::Namespace => Op::LoadName(name),
            Place::Variable(variable) if self.scope().kind == ScopeKind::Class => {
                Op::FrameIntrinsic(FrameIntrinsic::LoadNameOrCell, vec![Operand::Use(variable.register)])
            }
            Place::Variable(Variable { register, is_cell: true, .. }) => Op::LoadCell(register),
            Place::Variable(Variable { register, is_walrus_target, .. }) => {
                self.out.effect(Op::CheckBound(register));
                if !is_walrus_target || destination != Destination::Anywhere {
                    return self.out.deliver(Operand::Use(register), destination);
                }
                Op::Move(Operand::Use(register))
            }
        };
        self.out.produce(op, destination)
    }

    pub fn store(&mut self, name: &str, value: Operand) {
        let name = self.scope().mangle(name);
        match self.place(&name) {
            Place::Global => self.out.effect(Op::StoreGlobal(name, value)),
            Place::Namespace => self.out.effect(Op::StoreName(name, value)),
            Place::Variable(Variable { register, is_cell: true, .. }) => {
                self.out.effect(Op::StoreCell(register, value))
            }
            Place::Variable(Variable { register, .. }) => {
                self.out.deliver(value, Destination::Register(register));
            }
        }
    }

    pub fn delete(&mut self, name: &str) {
        let name = self.scope().mangle(name);
        let op = match self.place(&name) {
            Place::Global => Op::DeleteGlobal(name),
            Place::Namespace => Op::DeleteName(name),
            Place::Variable(Variable { register, is_cell: true, .. }) => Op::DeleteCell(register),
            Place::Variable(Variable { register, .. }) => {
                self.out.effect(Op::CheckBound(register));
                Op::Clear(register)
            }
        };
        self.out.effect(op);
    }

    /// Deletes a name that may be unbound already.
    pub fn unbind(&mut self, name: &str) {
        if let Some(register) = self.plain_local(name) {
            return self.out.clear(register);
        }
        let none = self.out.none();
        self.store(name, none);
        self.delete(name);
    }

    /// The cells for a function of that scope. A variable has no cell only if the scope is inlined, and this is its
    /// fallback: then a temporary holds a cell with a copy.
    pub fn capture_cells(&mut self, scope: ScopeId) -> Vec<Reg> {
        let names = &self.unit.scopes.all[scope].captures;
        names.iter().map(|name| self.capture_cell(name)).collect()
    }

    fn capture_cell(&mut self, name: &SmolStr) -> Reg {
        if let (Some(cell), CLASS_CELL) = (self.variables.class_cell, name.as_str()) {
            return cell;
        }
        let variable = self.variable(name);
        if variable.is_cell {
            return variable.register;
        }
        let (copy, unset, done) = (self.out.top(), self.out.label(), self.out.join_label());
        self.out.require_set(variable.register, unset);
        self.out.assign(copy, Op::Move(Operand::Use(variable.register)));
        self.out.effect(Op::MakeCell(copy));
        self.out.jump(done);
        self.out.place(unset);
        self.out.effect(Op::MakeCell(copy));
        self.out.place(done);
        copy
    }
}
