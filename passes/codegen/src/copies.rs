//! Removes the copies that register allocation made in vain: those between a register and a place in the frame that
//! already agree, and those into a register that nothing reads.

use nilpy_ir::graph::BlockId;
use nilpy_ir::machine::{Function, Inst};

use crate::liveness::Liveness;
use crate::{Encoder, Frame, Place, Register, Registers};

/// For each register, the offset in the frame that has the same content; or 0.
#[derive(Clone, PartialEq)]
struct Mirrors([i32; Register::COUNT]);

pub fn run<E: Encoder>(function: &mut Function, frame: &Frame) {
    for (id, mirrors) in function.graph.ids().zip(mirrors_on_entry::<E>(function, frame)) {
        if let Some(mut mirrors) = mirrors {
            function.graph[id].insts.retain(|inst| mirrors.step::<E>(inst, frame));
        }
    }

    let liveness = Liveness::new(function, frame);
    let live: Vec<Vec<Registers>> = function.graph.ids().map(|id| liveness.after(id)).collect();
    for (block, live) in function.graph.blocks_mut().zip(live) {
        let mut live = live.into_iter();
        block.insts.retain(|inst| match (inst, live.next()) {
            (&Inst::Copy { dst, .. }, Some(live)) if let Place::Register(register) = frame.place(dst) => {
                live.has(register)
            }
            _ => true,
        });
    }
}

fn mirrors_on_entry<E: Encoder>(function: &Function, frame: &Frame) -> Vec<Option<Mirrors>> {
    let mut on_entry = vec![None; function.graph.len()];
    let mut is_pending = vec![false; function.graph.len()];
    (on_entry[BlockId::ENTRY.index()], is_pending[BlockId::ENTRY.index()]) = (Some(Mirrors([0; _])), true);
    while is_pending.contains(&true) {
        for (id, block) in function.graph.iter() {
            if !std::mem::take(&mut is_pending[id.index()]) {
                continue;
            }
            let mut mirrors = on_entry[id.index()].clone().expect("a pending block has been reached");
            block.insts.iter().for_each(|inst| _ = mirrors.step::<E>(inst, frame));
            for target in block.end.edges().into_iter().map(|edge| edge.target.index()) {
                let common = on_entry[target].as_ref().map_or_else(|| mirrors.clone(), |other| mirrors.common(other));
                is_pending[target] |= on_entry[target].as_ref() != Some(&common);
                on_entry[target] = Some(common);
            }
        }
    }
    on_entry
}

impl Mirrors {
    fn common(&self, other: &Self) -> Self {
        Self(std::array::from_fn(|at| if self.0[at] == other.0[at] { self.0[at] } else { 0 }))
    }

    /// Follows an instruction, and says whether it is needed.
    fn step<E: Encoder>(&mut self, inst: &Inst, frame: &Frame) -> bool {
        let clobbered = match inst {
            &Inst::Copy { dst, source } => return self.copy::<E>(frame.place(dst), frame.place(source)),
            Inst::Call(call) if !call.rare => E::CONVENTION.caller_saved,
            Inst::Call(_) | Inst::Line(_) => Registers::default(),
            _ => E::demands(inst).clobbers,
        };
        clobbered.iter().for_each(|register| self.forget(Place::Register(register)));
        inst.definitions().iter().for_each(|&value| self.forget(frame.place(value)));
        true
    }

    fn copy<E: Encoder>(&mut self, dst: Place, source: Place) -> bool {
        let (register, offset) = match (dst, source) {
            (Place::Register(register), Place::Frame(offset)) | (Place::Frame(offset), Place::Register(register)) => {
                if self.0[register.index()] == offset {
                    return false;
                }
                (register, offset)
            }
            (Place::Register(register), Place::Register(source)) => (register, self.0[source.index()]),
            _ => {
                self.forget(dst);
                return true;
            }
        };
        self.forget(dst);
        // Any instruction may overwrite a scratch register.
        if register != E::CONVENTION.scratch(register.class) {
            self.0[register.index()] = offset;
        }
        true
    }

    fn forget(&mut self, place: Place) {
        match place {
            Place::Register(register) => self.0[register.index()] = 0,
            Place::Frame(offset) => self.0 = self.0.map(|known| if known == offset { 0 } else { known }),
            Place::Constant(_) => {}
        }
    }
}
