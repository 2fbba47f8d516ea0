//! The types that operators give.
//!
//! Integers are expected to stay within 64 bits unless the source shows otherwise, by a large constant.

use nilpy_ir::core::{BinaryOp, CompareOp, UnaryOp};

use super::{Atom, Guesses, Type};
use crate::operators::{binary_method, compare_method, fold, unary_method};

/// A constant factor this large is expected to overflow.
const LARGE_FACTOR: i128 = 1 << 40;

impl Guesses<'_> {
    pub(super) fn unary(&mut self, op: UnaryOp, operand: Type) -> Type {
        let overloaded = self.special(operand, unary_method(op), &[]);
        let built_in = self.for_atoms(operand, |g, atom| match (op, atom) {
            (UnaryOp::Negate, Atom::Literal(value)) => g.atom(value.checked_neg().map_or(Atom::Big, Atom::Literal)),
            (UnaryOp::Invert, Atom::Literal(value)) => g.atom(Atom::Literal(!value)),
            (UnaryOp::Negate | UnaryOp::Invert, Atom::Word) => g.atom(Atom::Big),
            (_, Atom::Bool) => g.atom(Atom::Int),
            (_, Atom::Unknown | Atom::Library(_)) => Type::UNKNOWN,
            _ if atom.is_number() || atom == Atom::Complex => g.atom(atom),
            _ => Type::NEVER,
        });
        self.join(overloaded, built_in)
    }

    pub(super) fn binary(&mut self, op: BinaryOp, in_place: bool, left: Type, right: Type) -> Type {
        let method = binary_method(op);
        let mut results = vec![
            self.special(left, &format!("__{method}__"), &[right]),
            self.special(right, &format!("__r{method}__"), &[left]),
        ];
        if in_place {
            results.push(self.special(left, &format!("__i{method}__"), &[right]));
        }
        results.push(
            self.for_atoms(left, |g, left| g.for_atoms(right, |g, right| g.binary_of_atoms(op, in_place, left, right))),
        );
        let all = self.join_all(results);
        self.types.filter(all, |atom| atom != Atom::NotImplemented)
    }

    fn binary_of_atoms(&mut self, op: BinaryOp, in_place: bool, left: Atom, right: Atom) -> Type {
        use Atom::*;
        let is_foreign = |atom| match atom {
            Instance(class) => self.classes[&class].has_foreign_base,
            _ => matches!(atom, Unknown | Library(_)),
        };
        let atom = match (left, right) {
            (Text(_) | Str | Bytes | ByteArray, _) if matches!(op, BinaryOp::Add | BinaryOp::Modulo) => left.general(),
            _ if left.is_integer() && right.is_integer() => integer_result(op, left, right),
            _ if left.is_number() && right.is_number() => Float,
            _ if [left, right].iter().all(|&atom| atom.is_number() || atom == Complex) => Complex,
            (Text(_) | Str | Bytes | ByteArray, _) if op == BinaryOp::Multiply => left.general(),
            (List(_) | Set(_) | Sequence(_), _) if in_place => {
                if op != BinaryOp::Multiply {
                    let (container, items) = (self.atom(left), self.items_of_atom(right));
                    self.add_items(container, items);
                }
                left
            }
            (Dict(_) | Mapping(_) | Sequence(_) | Array(_), _) => left,
            (List(_) | Record(..) | Tuple(_) | Set(_) | FrozenSet(_), _) => {
                let mut items = self.items_of_atom(left);
                if matches!(op, BinaryOp::Add | BinaryOp::Or | BinaryOp::Xor) {
                    let more = self.items_of_atom(right);
                    items = self.join(items, more);
                }
                let kind = match left {
                    List(_) => List,
                    Set(_) => Set,
                    FrozenSet(_) => FrozenSet,
                    _ => Tuple,
                };
                self.container(kind, 0, items)
            }
            (_, Text(_) | Str | Bytes | List(_) | Record(..) | Tuple(_)) if op == BinaryOp::Multiply => {
                return if left.is_integer() { self.binary_of_atoms(op, false, right, left) } else { Type::NEVER };
            }
            _ if is_foreign(left) || is_foreign(right) => {
                // The side that we know is the best hint of what the other is.
                let known = [left, right].into_iter().find(|&atom| atom.is_number() || atom == Complex);
                let hint =
                    known.map(|atom| if op == BinaryOp::Divide && atom != Complex { Float } else { atom.general() });
                let hint = hint.map_or(Type::NEVER, |atom| self.atom(atom));
                return self.join(hint, Type::UNKNOWN);
            }
            _ => return Type::NEVER,
        };
        self.atom(atom)
    }

    pub(super) fn compare(&mut self, op: CompareOp, left: Type, right: Type) -> Type {
        self.special(left, compare_method(op), &[right]);
        self.atom(Atom::Bool)
    }

    pub(super) fn truth(&mut self, value: Type) -> Type {
        self.special(value, "__bool__", &[]);
        self.special(value, "__len__", &[]);
        self.atom(Atom::Bool)
    }
}

fn integer_result(op: BinaryOp, left: Atom, right: Atom) -> Atom {
    use Atom::*;
    if let (Literal(left), Literal(right)) = (left, right)
        && let Some(value) = fold(op, left, right)
    {
        return Literal(value);
    }
    let size = |atom: Atom| if atom == Bool { Int } else { atom.general() };
    let widest = size(left).max(size(right));
    let is_large = |atom| matches!(atom, Literal(value) if value.abs() >= LARGE_FACTOR);
    let is_mask = |atom| matches!(atom, Literal(0..) | Word | Bool);
    match op {
        BinaryOp::And | BinaryOp::Or | BinaryOp::Xor if left == Bool && right == Bool => Bool,
        BinaryOp::Divide => Float,
        BinaryOp::Power if matches!(right, Literal(..0)) => Float,
        BinaryOp::And => [left, right].into_iter().filter(|&atom| is_mask(atom)).map(size).min().unwrap_or(widest),
        BinaryOp::Modulo => match right {
            Literal(modulus) => Literal(modulus - modulus.signum()).general(),
            _ => size(right),
        },
        BinaryOp::ShiftRight | BinaryOp::FloorDivide if size(left) == Word && matches!(right, Literal(1..)) => Int,
        BinaryOp::ShiftRight | BinaryOp::FloorDivide => size(left),
        BinaryOp::Or | BinaryOp::Xor => widest,
        BinaryOp::Multiply if is_large(left) || is_large(right) => Big,
        BinaryOp::ShiftLeft if matches!(right, Literal(48..)) => Big,
        _ if widest == Int => Int,
        _ => Big,
    }
}
