//! The built-in and `math` functions that are compiled in place.

use nilpy_abi::Tag;
use nilpy_abi::plan::Then;
use nilpy_abi::primitive::{ABSENT, Primitive};
use nilpy_ir::core::{BinaryOp, CompareOp, Constant};
use nilpy_ir::machine::{CheckedOp, Class, Operand, Relation, UnaryOp, WordOp};
use nilpy_terms::integers::Range;

use super::numbers::Numbers;
use crate::inference::{Atom, Place};
use crate::representation::Tags;
use crate::specialise::data::Static;
use crate::specialise::emit::{compare, compare_doubles, double_constant, equal};
use crate::specialise::state::{Content, Hold, Slot, Val};
use crate::specialise::{Flow, Specialiser};

/// Whether it pays to check that a name still means this native function, type or module.
pub fn is_intrinsic(path: &str) -> bool {
    const BUILTINS: &str = "abs all any bool bytes chr complex dict divmod enumerate float frozenset getattr int isinstance len list \
        max min next ord range reversed set setattr sorted str sum super tuple type zip";
    match path.split_once('.') {
        Some(("builtins", name)) => BUILTINS.split(' ').any(|known| known == name),
        Some(("math", name)) => ["sqrt", "fabs", "floor", "ceil"].contains(&name) || float_primitive(name).is_some(),
        _ => path == "math",
    }
}

fn float_primitive(name: &str) -> Option<Primitive> {
    Some(match name {
        "sin" => Primitive::Sine,
        "cos" => Primitive::Cosine,
        "tan" => Primitive::Tangent,
        "exp" => Primitive::Exponential,
        "log" => Primitive::Logarithm,
        "atan" => Primitive::ArcTangent,
        "tanh" => Primitive::HyperbolicTangent,
        _ => return None,
    })
}

impl Specialiser<'_, '_> {
    /// Goes on where the runtime has to make the call.
    pub(super) fn call_intrinsic(&mut self, path: &str, arguments: &[Slot]) -> Flow<()> {
        let name = path.split_once('.').map_or(path, |(_, name)| name);
        match (name, arguments) {
            ("super", &[class, object])
                if self.program[self.frame().function]
                    .class
                    .is_some_and(|own| self.content(class) == Content::Static(Static::Class(own))) =>
            {
                let callee = self.scratch(Val::known(Static::Native(path.into())));
                self.inherited_method(&[callee, class, object])
            }
            ("len", &[value]) => self.always(|s| s.length(value)),
            ("bool", &[value]) => self.always(|s| s.truth(value, false)),
            ("abs", &[value]) => self.complex_size(value).and_then(|()| self.absolute(value)),
            ("complex", &[real, imag]) => self.call_complex(real, imag),
            ("min" | "max", &[_, _, ..]) => {
                self.extreme(if name == "min" { CompareOp::Less } else { CompareOp::Greater }, arguments)
            }
            ("isinstance", &[value, classes]) => self.is_instance(value, classes),
            ("divmod", &[left, right]) => self.quotient_and_remainder(left, right),
            ("int" | "floor" | "ceil", &[value]) => self.by_tag(value, &[Tag::Float, Tag::Int], |s, tag| {
                if tag == Tag::Int { Some(value) } else { s.round_to_integer(value, name) }
            }),
            ("float", &[value]) => self.call_float(value),
            ("str", &[value]) => self.by_tag(value, &[Tag::Str], |_, _| Some(value)),
            ("ord", &[text]) => self.by_tag(text, &[Tag::Str], |s, _| {
                let code = s.character_code(text);
                s.when(compare(Relation::Below, code, 256), |s| {
                    Some(s.scratch(Val::int(code, Range { low: 0, high: 255 })))
                })?;
                s.call_native(Static::Native(path.into()), arguments)
            }),
            ("chr", &[code]) => self.by_tag(code, &[Tag::Int], |s, _| {
                let code = s.payload(code);
                s.when(compare(Relation::Below, code, 256), |s| {
                    let character = s.latin_character(code);
                    Some(s.scratch(Val::stable(Content::tagged(Tag::Str, character))))
                })?;
                s.call_native(Static::Native(path.into()), arguments)
            }),
            ("type", &[value]) => self.always(|s| s.type_of(value)),
            ("getattr", &[object, name]) => self.get_by_name(object, name),
            ("getattr", &[object, name, default]) => self.method_or(object, name, default),
            ("setattr", &[object, name, value]) => self.set_by_name(object, name, value),
            ("next", &[iterator, default]) => self.by_tag(iterator, &[Tag::Generator], |s, _| {
                let words = s.words(&[iterator]);
                let item = s.primitive(Primitive::Next, &words, Class::Word);
                s.when(equal(item[0], ABSENT), |_| Some(default))?;
                s.receive(item, Then::Nothing)
            }),
            (_, &[value]) if path.starts_with("math.") => self.math_function(name, value),
            _ => Some(()),
        }
    }

    fn absolute(&mut self, value: Slot) -> Flow<()> {
        self.by_tag(value, &[Tag::Float, Tag::Int, Tag::Instance], |s, tag| match tag {
            Tag::Float => {
                let double = s.double_of(value);
                let magnitude = s.convert(UnaryOp::DoubleAbsolute, double);
                Some(s.scratch(Val::float(magnitude)))
            }
            Tag::Int => {
                let bits = s.payload(value);
                let negated = s.checked_word(CheckedOp::Subtract, 0.into(), bits);
                let magnitude = s.select(Class::Word, compare(Relation::Less, bits, 0), negated, bits);
                Some(s.scratch(Val::int(magnitude, Range::NATURAL)))
            }
            _ => {
                s.special_method(value, "__abs__", &[], Then::Nothing)?;
                s.call_native(Static::Native("builtins.abs".into()), &[value])
            }
        })
    }

    /// `min` or `max` of numbers. A later one wins only if it `beats` the best so far.
    fn extreme(&mut self, beats: CompareOp, arguments: &[Slot]) -> Flow<()> {
        arguments.iter().try_for_each(|&slot| self.evaluate(slot).and_then(|()| self.expect(slot)))?;
        if let &[first, second] = arguments {
            return self.by_numbers(first, second, |s, numbers| s.better(beats, numbers, first, second));
        }
        let are_integers = arguments.iter().all(|&slot| self.is(slot, Tag::Int));
        if !are_integers && !arguments.iter().all(|&slot| self.is(slot, Tag::Float)) {
            return Some(());
        }
        let numbers = if are_integers { Numbers::Integers } else { Numbers::Floats };
        self.always(|s| {
            arguments[1..].iter().try_fold(arguments[0], |best, &next| s.better(beats, numbers, best, next))
        })
    }

    fn better(&mut self, beats: CompareOp, numbers: Numbers, best: Slot, next: Slot) -> Flow<Slot> {
        let wins = self.compare_numbers(beats, numbers, next, best)?;
        let value = match (self.content(best), self.content(next)) {
            (Content::Float(best), Content::Float(next)) => Val::float(self.select(Class::Double, wins, next, best)),
            (Content::Int { bits: best, range: a }, Content::Int { bits: next, range: b }) => {
                let pick = if beats == CompareOp::Less { i128::min } else { i128::max };
                Val::int(
                    self.select(Class::Word, wins, next, best),
                    Range { low: pick(a.low, b.low), high: pick(a.high, b.high) },
                )
            }
            _ => {
                let (tags, (best_tag, best), (next_tag, next)) =
                    (self.tags(best).with(self.tags(next)), self.parts(best), self.parts(next));
                let tag = self.select(Class::Word, wins, next_tag, best_tag);
                Val::variant(tag, self.select(Class::Word, wins, next, best), tags, Hold::Stable)
            }
        };
        Some(self.scratch(value))
    }

    fn quotient_and_remainder(&mut self, left: Slot, right: Slot) -> Flow<()> {
        [left, right].into_iter().try_for_each(|slot| self.expect(slot))?;
        let [Atom::Record(origin, 2)] = self.guesses.atoms(self.result_guess())[..] else { return Some(()) };
        if !self.is_integer(left) || !self.is_integer(right) {
            return Some(());
        }
        self.always(|s| {
            let quotient =
                s.integer_binary(BinaryOp::FloorDivide, left, right, s.guesses.of(Place::Element(origin, 0)))?;
            let remainder = s.integer_binary(BinaryOp::Modulo, left, right, s.guesses.of(Place::Element(origin, 1)))?;
            [quotient, remainder].into_iter().try_for_each(|slot| s.evaluate(slot))?;
            s.several(&[quotient, remainder])
        })
    }

    /// `int`, `floor` or `ceil` of a float. Exits unless the result is well within a word.
    fn round_to_integer(&mut self, value: Slot, name: &str) -> Flow<Slot> {
        const LIMIT: i128 = 1 << 62;
        let double = self.double_of(value);
        let magnitude = self.convert(UnaryOp::DoubleAbsolute, double);
        self.guard(compare_doubles(Relation::Less, magnitude, double_constant(LIMIT as f64)))?;
        let mut bits = self.convert(UnaryOp::DoubleToWord, double);
        if name != "int" {
            let (overshoots, op) =
                if name == "floor" { (Relation::Greater, WordOp::Subtract) } else { (Relation::Less, WordOp::Add) };
            let truncated = self.convert(UnaryOp::WordToDouble, bits);
            let correction = self.test(compare_doubles(overshoots, truncated, double));
            bits = self.word(op, bits, correction);
        }
        Some(self.scratch(Val::int(bits, Range { low: -LIMIT, high: LIMIT })))
    }

    fn call_float(&mut self, value: Slot) -> Flow<()> {
        if let Some(Constant::Str(text)) = self.constant_in(value) {
            let infinity = match text.as_str() {
                "inf" => f64::INFINITY,
                "-inf" => f64::NEG_INFINITY,
                _ => return Some(()),
            };
            return self.always(|s| Some(s.scratch(Val::float(double_constant(infinity)))));
        }
        self.with_double(value, |_, double| Some(double))
    }

    /// Where the value is a float or an integer, gives the float that `compute` makes of it.
    fn with_double(&mut self, value: Slot, compute: impl Fn(&mut Self, Operand) -> Flow<Operand>) -> Flow<()> {
        let body = |s: &mut Self| {
            let double = s.double_of(value);
            let result = compute(s, double)?;
            Some(s.scratch(Val::float(result)))
        };
        self.evaluate(value)?;
        self.hint(value, Atom::Float);
        self.expect(value)?;
        if self.as_integer(value).is_some() || self.tags(value).within(Tags::of(&[Tag::Int, Tag::Float])) {
            return self.always(body);
        }
        self.by_tag(value, &[Tag::Float, Tag::Int], |s, _| body(s))
    }

    fn math_function(&mut self, name: &str, value: Slot) -> Flow<()> {
        self.with_double(value, |s, double| match (name, float_primitive(name)) {
            (_, Some(which)) => s.float_function(which, &[double]),
            ("sqrt", _) => {
                s.guard(compare_doubles(Relation::Less, double, double_constant(0.0)).negated())?;
                Some(s.convert(UnaryOp::DoubleSquareRoot, double))
            }
            _ => Some(s.convert(UnaryOp::DoubleAbsolute, double)),
        })
    }
}
