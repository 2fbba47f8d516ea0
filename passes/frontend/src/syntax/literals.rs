//! Decodes string, bytes and f-string literals.

use nilpy_ir::core::{Constant, Conversion};
use rustpython_parser::ast::{self, Expr};
use rustpython_parser::lexer::Spanned;
use rustpython_parser::text_size::{TextRange, TextSize};
use rustpython_parser::{Mode, StringKind, Tok};

use super::{Literals, parse_fragment};
use crate::error::{Fault, Result};

#[derive(Clone)]
pub enum Literal {
    Constant(Constant),
    Formatted(Vec<Piece>),
}

#[derive(Clone)]
pub enum Piece {
    /// Code points.
    Text(Vec<u32>),
    Field(Box<Field>),
}

#[derive(Clone)]
pub struct Field {
    pub value: Expr,
    pub conversion: Option<Conversion>,
    pub spec: Option<Vec<Piece>>,
}

pub fn text_constant(points: &[u32]) -> Constant {
    match points.iter().map(|&point| char::from_u32(point)).collect() {
        Some(text) => Constant::Str(text),
        None => Constant::SurrogateStr(points.to_vec()),
    }
}

/// Joins a run of adjacent literals. Those nested in its fields go to `literals`.
pub fn decode(run: &[Spanned], whole: TextRange, literals: &mut Literals) -> Result<Literal> {
    let mut pieces = Vec::new();
    let (mut bytes, mut formatted) = (0, false);
    for (token, range) in run {
        let Tok::String { value, kind, triple_quoted } = token else { continue };
        let end = range.end() - TextSize::new(if *triple_quoted { 3 } else { 1 });
        Reader { body: value, rest: value, end, kind: *kind, whole, literals }.read(&mut pieces, 0)?;
        bytes += usize::from(kind.is_any_bytes());
        formatted |= kind.is_any_fstring();
    }
    let points = match &pieces[..] {
        _ if bytes != 0 && bytes != run.len() => {
            return Err(Fault::new(whole, "cannot mix bytes and nonbytes literals"));
        }
        [Piece::Text(points)] if !formatted => &points[..],
        [] if !formatted => &[],
        _ => return Ok(Literal::Formatted(pieces)),
    };
    let as_bytes = || Constant::Bytes(points.iter().map(|&point| point as u8).collect());
    Ok(Literal::Constant(if bytes == 0 { text_constant(points) } else { as_bytes() }))
}

fn push_text(pieces: &mut Vec<Piece>, point: u32) {
    match pieces.last_mut() {
        Some(Piece::Text(points)) => points.push(point),
        _ => pieces.push(Piece::Text(vec![point])),
    }
}

/// Reads what stands between one literal's quotes.
struct Reader<'a> {
    body: &'a str,
    rest: &'a str,
    /// The offset of the closing quote.
    end: TextSize,
    kind: StringKind,
    whole: TextRange,
    literals: &'a mut Literals,
}

impl<'a> Reader<'a> {
    /// Reads to the end; or, in a format spec, up to its closing brace.
    fn read(&mut self, pieces: &mut Vec<Piece>, spec_depth: u32) -> Result {
        let is_formatted = self.kind.is_any_fstring();
        if self.kind.is_any_bytes() && !self.rest.is_ascii() {
            return self.fail("bytes can only contain ASCII literal characters");
        }
        while !(spec_depth > 0 && self.rest.starts_with('}'))
            && let Some(next) = self.next()
        {
            match next {
                '\\' if !self.kind.is_raw() => self.escape()?.into_iter().for_each(|point| push_text(pieces, point)),
                '{' | '}' if is_formatted && spec_depth == 0 && self.eat(next) => push_text(pieces, next.into()),
                '{' if is_formatted => self.field(pieces, spec_depth)?,
                '}' if is_formatted => return self.fail("f-string: single '}' is not allowed"),
                _ => push_text(pieces, next.into()),
            }
        }
        Ok(())
    }

    /// Reads what follows a backslash.
    fn escape(&mut self) -> Result<Option<u32>> {
        let before = self.rest;
        let is_text = !self.kind.is_any_bytes();
        let point = match self.next().unwrap_or('\\') {
            '\n' => return Ok(None),
            quoted @ ('\\' | '\'' | '"') => quoted.into(),
            'a' => 7,
            'b' => 8,
            't' => 9,
            'n' => 10,
            'v' => 11,
            'f' => 12,
            'r' => 13,
            '0'..='7' => {
                self.rest = before;
                self.digits(8, 3).0
            }
            'x' => self.hexadecimal(before, 2, "truncated \\xXX escape")?,
            'u' if is_text => self.hexadecimal(before, 4, "truncated \\uXXXX escape")?,
            'U' if is_text => self.hexadecimal(before, 8, "truncated \\UXXXXXXXX escape")?,
            'N' if is_text => {
                let Some((name, rest)) = self.rest.strip_prefix('{').and_then(|rest| rest.split_once('}')) else {
                    return self.bad_escape(before, "malformed \\N character escape");
                };
                self.rest = rest;
                // The longest name has 88 characters, and the table panics on much longer ones.
                match Some(name).filter(|name| name.len() <= 88).and_then(unicode_names2::character) {
                    Some(character) => character.into(),
                    None => return self.bad_escape(before, "unknown Unicode character name"),
                }
            }
            _ => {
                self.rest = before;
                '\\'.into()
            }
        };
        Ok(Some(point))
    }

    /// The value of at most `limit` digits, and how many there were.
    fn digits(&mut self, radix: u32, limit: usize) -> (u32, usize) {
        let digits = self.rest.chars().take(limit).map_while(|digit| digit.to_digit(radix));
        let (value, count) = digits.fold((0, 0), |(value, count), digit| (value * radix + digit, count + 1));
        self.rest = &self.rest[count..];
        (value, count)
    }

    fn hexadecimal(&mut self, before: &str, length: usize, truncated: &str) -> Result<u32> {
        match self.digits(16, length) {
            (_, count) if count < length => self.bad_escape(before, truncated),
            (point, _) if point > char::MAX.into() => self.bad_escape(before, "illegal Unicode character"),
            (point, _) => Ok(point),
        }
    }

    fn bad_escape<T>(&self, before: &str, reason: &str) -> Result<T> {
        let (first, last) = (self.body.len() - before.len() - 1, self.body.len() - self.rest.len() - 1);
        self.fail(if self.kind.is_any_bytes() {
            format!("(value error) invalid \\x escape at position {first}")
        } else {
            format!("(unicode error) 'unicodeescape' codec can't decode bytes in position {first}-{last}: {reason}")
        })
    }

    /// Reads a replacement field, after its opening brace.
    fn field(&mut self, pieces: &mut Vec<Piece>, spec_depth: u32) -> Result {
        if spec_depth == 2 {
            return self.fail("f-string: expressions nested too deeply");
        }
        let from_start = self.rest;
        let value = self.expression()?;
        let shows_itself = self.eat('=');
        if shows_itself {
            self.rest = self.rest.trim_ascii_start();
            from_start[..from_start.len() - self.rest.len()].chars().for_each(|c| push_text(pieces, c.into()));
        }
        let mut conversion = None;
        if self.eat('!') {
            conversion = match self.next() {
                Some('s') => Some(Conversion::Str),
                Some('r') => Some(Conversion::Repr),
                Some('a') => Some(Conversion::Ascii),
                Some(_) => return self.fail("f-string: invalid conversion character: expected 's', 'r', or 'a'"),
                None => None,
            };
        }
        let mut spec = None;
        if self.eat(':') {
            self.read(spec.insert(Vec::new()), spec_depth + 1)?;
        } else if shows_itself {
            conversion.get_or_insert(Conversion::Repr);
        }
        if !self.eat('}') {
            return self.fail("f-string: expecting '}'");
        }
        pieces.push(Piece::Field(Box::new(Field { value, conversion, spec })));
        Ok(())
    }

    fn expression(&mut self) -> Result<Expr> {
        let brace = self.end - TextSize::of(self.rest) - TextSize::new(1);
        let text = self.expression_text()?;
        if text.trim_matches([' ', '\t', '\n', '\x0c']).is_empty() {
            return self.fail(match self.rest.chars().next() {
                Some(next @ ('!' | ':' | '=')) => format!("f-string: expression required before '{next}'"),
                _ => "f-string: empty expression not allowed".into(),
            });
        }
        match parse_fragment(&format!("({text})"), brace, Mode::Expression, self.literals) {
            Ok(ast::Mod::Expression(parsed)) => Ok(*parsed.body),
            Ok(_) => unreachable!("an expression was asked for"),
            Err(fault) => Err(Fault { message: format!("f-string: {}", fault.message), ..fault }),
        }
    }

    /// Finds the end of a field's expression by its brackets and quotes alone, as Python did until 3.12.
    fn expression_text(&mut self) -> Result<&'a str> {
        let from_start = self.rest;
        let mut brackets = Vec::new();
        let mut quote: Option<&str> = None;
        let starting = |rest: &str, options: &[&'static str]| options.iter().copied().find(|it| rest.starts_with(it));
        while let Some(next) = self.rest.chars().next() {
            let mut length = next.len_utf8();
            if next == '\\' {
                return self.fail("f-string expression part cannot include a backslash");
            } else if let Some(closing) = quote {
                if self.rest.starts_with(closing) {
                    (quote, length) = (None, closing.len());
                }
            } else if let Some(opening) = starting(self.rest, &["'''", "\"\"\"", "'", "\""]) {
                (quote, length) = (Some(opening), opening.len());
            } else if starting(self.rest, &["!=", "==", "<=", ">="]).is_some() {
                length = 2;
            } else {
                match next {
                    '#' => return self.fail("f-string expression part cannot include '#'"),
                    '!' | ':' | '=' | '}' if brackets.is_empty() => {
                        return Ok(&from_start[..from_start.len() - self.rest.len()]);
                    }
                    '(' | '[' | '{' => brackets.push(next),
                    ')' | ']' | '}' => self.close_bracket(brackets.pop(), next)?,
                    _ => {}
                }
            }
            self.rest = &self.rest[length..];
        }
        self.fail(match brackets.last() {
            _ if quote.is_some() => "f-string: unterminated string".into(),
            Some(open) => format!("f-string: unmatched '{open}'"),
            None => "f-string: expecting '}'".into(),
        })
    }

    fn close_bracket(&self, open: Option<char>, close: char) -> Result {
        match (open, close) {
            (Some('('), ')') | (Some('['), ']') | (Some('{'), '}') => Ok(()),
            (Some(open), _) => self
                .fail(format!("f-string: closing parenthesis '{close}' does not match opening parenthesis '{open}'")),
            (None, _) => self.fail(format!("f-string: unmatched '{close}'")),
        }
    }

    fn next(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    fn eat(&mut self, expected: char) -> bool {
        self.rest.starts_with(expected) && self.next().is_some()
    }

    fn fail<T>(&self, message: impl Into<String>) -> Result<T> {
        Err(Fault::new(self.whole, message))
    }
}
