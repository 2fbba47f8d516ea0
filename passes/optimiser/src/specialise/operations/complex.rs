//! Complex numbers, as two doubles. The operations are in the order that gives CPython's roundings.

use nilpy_abi::Tag;
use nilpy_abi::layout::{complex, variant};
use nilpy_abi::primitive::Primitive;
use nilpy_ir::core::{BinaryOp, Constant};
use nilpy_ir::machine::{Class, DoubleOp, Operand, Width};

use crate::inference::Atom;
use crate::representation::Tags;
use crate::specialise::data::Static;
use crate::specialise::emit::{double_constant, equal, in_data};
use crate::specialise::state::{Content, Kind, Slot, Val};
use crate::specialise::{Flow, Specialiser};

const REALS: Tags = Tags::of(&[Tag::Int, Tag::Float]);

/// The real part and the imaginary one.
type Parts = [Operand; 2];

impl Specialiser<'_, '_> {
    pub(in crate::specialise) fn complex_class(&mut self) -> Operand {
        let address = in_data(self.data.static_at(Static::ComplexClass));
        self.load_fixed(Width::U64, address.plus(variant::PAYLOAD))
    }

    fn new_complex(&mut self, parts: Parts) -> Flow<Slot> {
        Some(self.new_virtual(Kind::Complex, parts.map(Val::float).to_vec()))
    }

    fn may_be_complex(&self, slot: Slot) -> bool {
        self.tags(slot).has(Tag::Object) && self.guesses.atoms(self.path[slot].guess).contains(&Atom::Complex)
    }

    /// Runs `body` where the value is a complex number, if that is expected.
    fn when_complex(&mut self, slot: Slot, body: impl FnOnce(&mut Self, Parts) -> Flow<Slot>) -> Flow<()> {
        match (self.content(slot), self.constant_in(slot)) {
            (_, Some(&Constant::Complex(real, imag))) => {
                self.always(|s| body(s, [real, imag].map(|bits| (bits as i64).into())))
            }
            (Content::Virtual(id), _) if self.path.virtuals[&id].kind == Kind::Complex => self.always(|s| {
                let parts = [0, 1].map(|index| s.double_of(Slot::Field(id, index)));
                body(s, parts)
            }),
            (Content::Variant { payload, .. }, _) if self.may_be_complex(slot) => {
                let is_object = self.has_tags(slot, Tag::Object.into());
                let [class] = self.unless(is_object.negated(), [(0.into(), Class::Word)], false, |s| {
                    let address = s.at(payload, complex::CLASS);
                    [s.load_fixed(Width::U64, address)]
                });
                let is_complex = equal(class, self.complex_class());
                self.case(is_complex, self.guesses.atoms(self.path[slot].guess)[..] == [Atom::Complex], |s| {
                    let parts = [complex::REAL, complex::IMAGINARY].map(|offset| {
                        let address = s.at(payload, offset);
                        s.load(Class::Double, Width::U64, address)
                    });
                    body(s, parts)
                })
            }
            _ => Some(()),
        }
    }

    /// The same where it is an `int` or a `float`.
    fn when_real(&mut self, slot: Slot, body: impl FnOnce(&mut Self, Operand) -> Flow<Slot>) -> Flow<()> {
        self.evaluate(slot)?;
        let expected = self.expected(slot);
        if !expected.is_open && !expected.tags.meets(REALS) {
            return Some(());
        }
        self.when_tagged(slot, REALS, |s| {
            let double = s.double_of(slot);
            body(s, double)
        })
    }

    /// `otherwise` is for a complex number with an operand of any other kind.
    pub(super) fn complex_binary(
        &mut self,
        op: BinaryOp,
        [left, right]: [Slot; 2],
        otherwise: impl Fn(&mut Self) -> Flow<Slot>,
    ) -> Flow<()> {
        let zero = double_constant(0.0);
        match op {
            BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply => {}
            BinaryOp::Power if self.as_integer(right).is_some_and(|(_, range)| range.constant() == Some(2)) => {
                return self.when_complex(left, |s, base| {
                    let square = s.product(base, base);
                    let power = s.product([double_constant(1.0), zero], square);
                    power.into_iter().try_for_each(|part| s.guard_finite(part))?;
                    s.new_complex(power)
                });
            }
            _ => return Some(()),
        }
        let apply = |s: &mut Self, left: Parts, right: Parts| {
            let parts = match op {
                BinaryOp::Add => [0, 1].map(|part| s.double(DoubleOp::Add, left[part], right[part])),
                BinaryOp::Subtract => [0, 1].map(|part| s.double(DoubleOp::Subtract, left[part], right[part])),
                _ => s.product(left, right),
            };
            s.new_complex(parts)
        };
        self.when_complex(left, |s, left| {
            s.when_complex(right, |s, right| apply(s, left, right))?;
            s.when_real(right, |s, right| apply(s, left, [right, zero]))?;
            otherwise(s)
        })?;
        self.when_complex(right, |s, right| {
            s.when_real(left, |s, left| apply(s, [left, zero], right))?;
            otherwise(s)
        })
    }

    fn product(&mut self, [a, b]: Parts, [c, d]: Parts) -> Parts {
        let [ac, bd, ad, bc] = [(a, c), (b, d), (a, d), (b, c)].map(|(x, y)| self.double(DoubleOp::Multiply, x, y));
        [self.double(DoubleOp::Subtract, ac, bd), self.double(DoubleOp::Add, ad, bc)]
    }

    /// `.real` or `.imag`
    pub(super) fn complex_part(&mut self, object: Slot, name: &str) -> Flow<()> {
        let Some(index) = ["real", "imag"].iter().position(|&part| part == name) else { return Some(()) };
        self.when_complex(object, |s, parts| Some(s.scratch(Val::float(parts[index]))))
    }

    /// `abs(value)`
    pub(super) fn complex_size(&mut self, value: Slot) -> Flow<()> {
        self.when_complex(value, |s, parts| {
            let size = s.float_function(Primitive::Hypotenuse, &parts)?;
            Some(s.scratch(Val::float(size)))
        })
    }

    /// `complex(real, imag)`
    pub(super) fn call_complex(&mut self, real: Slot, imag: Slot) -> Flow<()> {
        self.when_real(real, |s, first| {
            s.when_real(imag, |s, second| s.new_complex([first, second]))?;
            s.call_native(Static::Native("builtins.complex".into()), &[real, imag])
        })
    }
}
