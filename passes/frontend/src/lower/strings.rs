//! Lowers f-strings, and the `%` formats that CPython treats as f-strings.

use nilpy_ir::core::{Collection, Constant, Conversion, Op};
use rustpython_parser::ast::{self, Expr};

use super::{Destination, Lowering};
use crate::error::Result;
use crate::syntax::{Piece, text_constant};

impl<'t> Lowering<'t, '_> {
    pub fn formatted(&mut self, pieces: &'t [Piece]) -> Result<Op> {
        self.concatenate(pieces, |this, piece| match piece {
            Piece::Text(points) => Ok(Op::Move(this.out.constant(text_constant(points)))),
            Piece::Field(field) => {
                let value = this.value(&field.value)?;
                let spec = field.spec.as_ref().map(|spec| this.formatted(spec)).transpose()?;
                let spec = spec.map(|spec| this.finish(spec, Destination::Anywhere));
                Ok(Op::Format { value, conversion: field.conversion, spec })
            }
        })
    }

    /// `'%s of %5r' % (a, b)` needs no tuple, and no parsing at run time.
    pub fn percent_format(&mut self, node: &'t ast::ExprBinOp) -> Result<Option<Op>> {
        let (ast::Operator::Mod, Some(Constant::Str(format)), Expr::Tuple(arguments)) =
            (node.op, self.unit.tree.string(&node.left), &*node.right)
        else {
            return Ok(None);
        };
        let Some(parts) = split_format(format, &arguments.elts) else { return Ok(None) };
        let text = self.concatenate(&parts, |this, part| match part {
            Part::Text(text) => Ok(Op::Move(this.out.text(text))),
            Part::Field(value, conversion, spec) => {
                let spec = (!spec.is_empty()).then(|| this.out.text(spec));
                Ok(Op::Format { value: this.value(value)?, conversion: Some(*conversion), spec })
            }
        });
        text.map(Some)
    }

    fn concatenate<'p, P>(&mut self, parts: &'p [P], lower: impl Fn(&mut Self, &'p P) -> Result<Op>) -> Result<Op> {
        match parts {
            [] => Ok(Op::Move(self.out.text(""))),
            [only] => lower(self, only),
            _ => {
                let operands =
                    parts.iter().map(|part| lower(self, part).map(|op| self.finish(op, Destination::Anywhere)));
                Ok(Op::Build(Collection::String, operands.collect::<Result<_>>()?))
            }
        }
    }
}

enum Part<'t> {
    Text(String),
    Field(&'t Expr, Conversion, String),
}

/// Fails unless the format has only `%s`, `%r` and `%a`, one for each argument.
fn split_format<'t>(mut format: &str, arguments: &'t [Expr]) -> Option<Vec<Part<'t>>> {
    const MAX_DIGITS: usize = 2;
    let (mut parts, mut text, mut arguments) = (Vec::new(), String::new(), arguments.iter());
    while let Some((before, unit)) = format.split_once('%') {
        text += before;
        if let Some(rest) = unit.strip_prefix('%') {
            text.push('%');
            format = rest;
            continue;
        }
        let (flags, rest) = split_while(unit, |c| "-+ #0".contains(c));
        let (width, rest) = split_while(rest, |c| c.is_ascii_digit());
        let (precision, rest) = split_while(rest, |c| c.is_ascii_digit() || c == '.');
        let conversion = match rest.chars().next()? {
            's' => Conversion::Str,
            'r' => Conversion::Repr,
            'a' => Conversion::Ascii,
            _ => return None,
        };
        let is_plain = |digits: &str| digits.len() <= MAX_DIGITS && digits.parse::<u8>().is_ok();
        if width.len() > MAX_DIGITS || !precision.strip_prefix('.').is_none_or(is_plain) {
            return None;
        }
        let alignment = if width.is_empty() || flags.contains('-') { "" } else { ">" };
        parts.extend((!text.is_empty()).then(|| Part::Text(std::mem::take(&mut text))));
        let argument = arguments.next().filter(|argument| !argument.is_starred_expr())?;
        parts.push(Part::Field(argument, conversion, [alignment, width, precision].concat()));
        format = &rest[1..];
    }
    text += format;
    parts.extend((!text.is_empty()).then_some(Part::Text(text)));
    arguments.next().is_none().then_some(parts)
}

fn split_while(text: &str, wanted: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !wanted(c)).unwrap_or(text.len()))
}
