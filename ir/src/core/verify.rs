//! Checks the invariants of the core IR:
//! - every edge, register and constant exists, and only temporaries are taken;
//! - a temporary is set when it is read or taken, and all paths into a block agree on which are set;
//! - no temporary is left at a `Return`;
//! - every cycle passes through a loop header.

use super::{Access, Code, Core, Module, Op, Operand, Reg, Terminator};
use crate::graph::{Block, BlockId, Vocabulary};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Unset,
    Set,
    /// A method's receiver, or a loop's next item.
    Either,
}

/// What the temporaries hold at one point.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Temporaries {
    first: u32,
    /// Never ends in `Unset`.
    contents: Vec<Content>,
}

impl Temporaries {
    pub fn empty(first: Reg) -> Self {
        Self { first: first.0, contents: Vec::new() }
    }

    /// A named register is always `Either`.
    pub fn get(&self, register: Reg) -> Content {
        match register.0.checked_sub(self.first) {
            Some(index) => self.contents.get(index as usize).copied().unwrap_or(Content::Unset),
            None => Content::Either,
        }
    }

    pub fn first(&self) -> Reg {
        Reg(self.first)
    }

    /// The register from which all are unset.
    pub fn top(&self) -> Reg {
        Reg(self.first + self.contents.len() as u32)
    }

    pub fn apply(&mut self, register: Reg, access: Access) {
        let Some(index) = register.0.checked_sub(self.first).map(|index| index as usize) else { return };
        let content = match access {
            Access::Read | Access::Inspect => return,
            Access::Take | Access::Clear => Content::Unset,
            Access::Write => Content::Set,
            Access::MaybeWrite => Content::Either,
        };
        self.contents.resize(self.contents.len().max(index + 1), Content::Unset);
        self.contents[index] = content;
        while self.contents.pop_if(|last| *last == Content::Unset).is_some() {}
    }

    /// The state after an exception has been put in `exception`.
    pub fn unwound(&self, exception: Reg) -> Self {
        let mut state = self.clone();
        state.contents.truncate(exception.0.saturating_sub(self.first) as usize);
        state.apply(exception, Access::Write);
        state
    }

    fn check_and_apply(&mut self, register: Reg, access: Access, code: &Code) -> Result<(), String> {
        let is_temporary = register.0 >= self.first;
        match access {
            _ if register.0 >= code.register_count => return Err(format!("{register} does not exist")),
            Access::Take if !is_temporary => return Err(format!("takes {register}, which is named")),
            Access::Read | Access::Take if is_temporary && self.get(register) != Content::Set => {
                return Err(format!("{register} may be unset"));
            }
            _ => self.apply(register, access),
        }
        Ok(())
    }
}

impl Module {
    pub fn verify(&self) -> Result<(), String> {
        self.codes
            .values()
            .try_for_each(|code| code.verify().map_err(|error| format!("{}: {error}", code.qualified_name)))
    }
}

impl Code {
    pub fn verify(&self) -> Result<(), String> {
        self.graph.verify_edges()?;
        self.temporaries_at_blocks()?;
        self.verify_loop_headers()
    }

    /// The temporaries at the start of each block that can be reached.
    pub fn temporaries_at_blocks(&self) -> Result<Vec<Option<Temporaries>>, String> {
        let mut states = vec![None; self.graph.len()];
        states[0] = Some(Temporaries::empty(Reg(self.locals.len() as u32)));
        for id in self.graph.reverse_postorder() {
            let Some(state) = states[id.index()].clone() else { continue };
            for (target, state) in self.run_block(&self.graph[id], state).map_err(|error| format!("{id}: {error}"))? {
                let known = states[target.index()].get_or_insert_with(|| state.clone());
                if *known != state {
                    return Err(format!("{id} reaches {target} with {state:?}, another path with {known:?}"));
                }
            }
        }
        Ok(states)
    }

    /// The state along each edge that leaves the block.
    fn run_block(&self, block: &Block<Core>, mut state: Temporaries) -> Result<Vec<(BlockId, Temporaries)>, String> {
        let mut edges = Vec::from_iter(block.head.handler.map(|to| (to.block, state.unwound(to.exception))));
        let mut outcome = Ok(());
        for inst in &block.insts {
            inst.for_each_access(|register, access| {
                outcome = outcome.clone().and_then(|()| state.check_and_apply(register, access, self));
            });
            inst.op.for_each_operand(|operand| outcome = outcome.clone().and_then(|()| self.verify_constant(operand)));
            if matches!(inst.op, Op::IterNext(_)) && !matches!(block.end.kind, Terminator::BranchSet { .. }) {
                outcome = Err("no `BranchSet` follows".into());
            }
            outcome.clone().map_err(|error| format!("`{inst}`: {error}"))?;
        }
        block.end.kind.for_each_access(|register, access| {
            outcome = outcome.clone().and_then(|()| state.check_and_apply(register, access, self));
        });
        outcome.map_err(|error| format!("`{}`: {error}", block.end))?;
        match block.end.kind {
            Terminator::BranchSet { register, then, otherwise } => {
                for (target, access) in [(then, Access::Write), (otherwise, Access::Clear)] {
                    state.apply(register, access);
                    edges.push((target, state.clone()));
                }
            }
            Terminator::Return(_) if !state.contents.is_empty() => return Err(format!("returns with {state:?}")),
            _ => edges.extend(Core::successors(&block.end).into_iter().map(|target| (target, state.clone()))),
        }
        Ok(edges)
    }

    fn verify_constant(&self, operand: Operand) -> Result<(), String> {
        match operand {
            Operand::Constant(id) if id.into_raw().into_u32() as usize >= self.constants.len() => {
                Err(format!("{operand} does not exist"))
            }
            _ => Ok(()),
        }
    }

    fn verify_loop_headers(&self) -> Result<(), String> {
        let order = self.graph.reverse_postorder();
        let mut passed = vec![false; self.graph.len()];
        for id in order {
            passed[id.index()] = true;
            let goes_back = |target: &BlockId| passed[target.index()] && !self.graph[*target].head.is_loop_header;
            if let Some(target) = self.graph.successors(id).into_iter().find(goes_back) {
                return Err(format!("{id} goes back to {target}, which is no loop header"));
            }
        }
        Ok(())
    }
}
