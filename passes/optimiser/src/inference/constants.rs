//! The types of constants.

use nilpy_ir::core::Constant;
use nilpy_ir::core::ConstantId;

use super::{Atom, Guesses, Type};
use crate::program::{Site, integer_of};

impl Guesses<'_> {
    /// The type of a constant operand.
    pub fn of_constant(&mut self, site: Site, id: ConstantId) -> Type {
        self.site = site;
        self.constant(&self.program[site.function].code.constants[id], id.into_raw().into_u32() + 4)
    }

    /// `part` tells this constant's containers from the others of the instruction.
    fn constant(&mut self, constant: &Constant, part: u32) -> Type {
        let atom = match constant {
            Constant::None => Atom::None,
            Constant::Bool(_) => Atom::Bool,
            Constant::Int(_) | Constant::BigInt(_) => integer_of(constant).map_or(Atom::Big, Atom::Literal),
            Constant::Float(_) => Atom::Float,
            Constant::Str(text) if text.len() <= 32 => Atom::Text(text.as_str().into()),
            Constant::Str(_) | Constant::SurrogateStr(_) => Atom::Str,
            Constant::Bytes(_) => Atom::Bytes,
            Constant::Tuple(items) | Constant::FrozenSet(items) => {
                let inner = part.wrapping_mul(31).wrapping_add(1 << 16);
                let items: Vec<Type> = items.iter().map(|item| self.constant(item, inner)).collect();
                if matches!(constant, Constant::Tuple(_)) {
                    return self.record(part, &items);
                }
                let items = self.join_all(items);
                self.container(Atom::FrozenSet, part, items)
            }
            Constant::Complex(..) => Atom::Complex,
            Constant::Ellipsis => Atom::Unknown,
        };
        self.atom(atom)
    }
}
