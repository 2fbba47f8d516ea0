//! Words the errors of the lexer and the parser as CPython does, judging by the tokens around them.

use rustpython_parser::lexer::{LexicalError, LexicalErrorType, Spanned};
use rustpython_parser::text_size::{TextRange, TextSize};
use rustpython_parser::{ParseError, ParseErrorType, Tok};

use crate::ErrorKind;
use crate::error::Fault;

/// Whether the parser's error is the one to report, although the lexer found a fault too.
pub fn precedes(error: &ParseError, fault: &Fault) -> bool {
    let ran_out =
        matches!(error.error, ParseErrorType::Eof | ParseErrorType::Lexical(LexicalErrorType::IndentationError));
    !ran_out && error.offset < fault.range.start()
}

pub fn explain(error: ParseError, tokens: &[Spanned], text: &str, start: TextSize) -> Fault {
    let unexpected = match &error.error {
        ParseErrorType::UnrecognizedToken(token, _) | ParseErrorType::ExtraToken(token) => Some(token),
        _ => None,
    };
    let is_unexpected = |(token, range): &Spanned| Some(token) == unexpected && range.start() == error.offset;
    let (before, after) = tokens.split_at(tokens.iter().position(is_unexpected).unwrap_or(tokens.len()));
    let at_end = TextRange::empty(tokens.last().map_or(start, |(_, range)| range.start()));
    let range = after.first().map_or(at_end, |(_, range)| *range);
    let indentation = |message: String| Fault::new(range, message).of_kind(ErrorKind::IndentationError);
    match (error.error, before) {
        (ParseErrorType::Lexical(kind), _) if kind != LexicalErrorType::IndentationError => {
            Fault::at(error.offset, explain_rule(kind))
        }
        (_, [header @ .., (Tok::Colon, _), (Tok::Newline, _)]) if !matches!(after, [(Tok::Indent, _), ..]) => {
            let header = last_line(header);
            let line = text[..(header[0].1.start() - start).to_usize()].matches('\n').count() + 1;
            indentation(format!("expected an indented block after {} on line {line}", describe_header(header)))
        }
        _ if matches!(after, [(Tok::Indent, _), ..]) => indentation("unexpected indent".into()),
        (ParseErrorType::UnrecognizedToken(_, Some(expected)), _) if expected == "\":\"" => {
            Fault::new(range, "expected ':'")
        }
        _ => Fault::new(range, guess_mistake(before, after.first().map(|(token, _)| token))),
    }
}

/// The tokens since the last line break, without indentation.
fn last_line(tokens: &[Spanned]) -> &[Spanned] {
    let mut lines = tokens.rsplit(|(token, _)| matches!(token, Tok::Newline | Tok::Indent | Tok::Dedent));
    lines.next().unwrap_or(&[])
}

fn describe_header(header: &[Spanned]) -> String {
    match header {
        [(Tok::Async, _), rest @ ..] => describe_header(rest),
        [(Tok::Def, _), ..] => "function definition".into(),
        [(Tok::Class, _), ..] => "class definition".into(),
        [(Tok::Except, _), (Tok::Star, _), ..] => "'except*' statement".into(),
        [(keyword, _), ..] => format!("{keyword} statement"),
        [] => "statement".into(),
    }
}

fn guess_mistake(before: &[Spanned], unexpected: Option<&Tok>) -> String {
    use Tok::*;
    let line = last_line(before);
    let is_atom = |token: &Tok| matches!(token, Name { .. } | Int { .. } | Float { .. } | String { .. });
    let count = |wanted: &[Tok]| line.iter().filter(|(token, _)| wanted.contains(token)).count();
    let in_brackets = count(&[Lpar, Lsqb, Lbrace]) > count(&[Rpar, Rsqb, Rbrace]);
    let ends_value = line.last().is_some_and(|(last, _)| is_atom(last) || matches!(last, Rpar | Rsqb | Rbrace));
    let starts_value = unexpected.is_some_and(is_atom);
    let message = match (line, unexpected) {
        ([(Name { name }, _)], _) if starts_value && (name == "print" || name == "exec") => {
            return format!("Missing parentheses in call to '{name}'. Did you mean {name}(...)?");
        }
        ([(Name { name }, _)], Some(Name { .. })) if name == "type" => "the `type` statement needs Python 3.12",
        ([.., (Lpar, _), (Lambda, _), (Colon, _), _], Some(ColonEqual)) => {
            "cannot use assignment expressions with lambda"
        }
        ([.., (Dot, _), _], Some(ColonEqual)) => "cannot use assignment expressions with attribute",
        ([.., (Rsqb, _)], Some(ColonEqual)) => "cannot use assignment expressions with subscript",
        ([.., (Comma, _), _, (Rpar, _)], Some(ColonEqual)) => "cannot use assignment expressions with tuple",
        (_, Some(For)) if count(&[Lsqb, Lbrace]) > count(&[Rsqb, Rbrace]) && count(&[Comma]) > 0 => {
            "did you forget parentheses around the comprehension target?"
        }
        ([(Except, _), ..], Some(Comma)) => "multiple exception types must be parenthesized",
        ([(If | Elif | Else | While | For | With | Try | Except | Finally | Def | Class, _), ..], Some(Newline))
            if (ends_value || line.len() == 1) && count(&[Colon]) == 0 =>
        {
            "expected ':'"
        }
        ([(If | Elif | While, _), ..], Some(Equal)) => "invalid syntax. Maybe you meant '==' or ':=' instead of '='?",
        ([(From, _), .., (Comma, _)], Some(Newline)) => "trailing comma not allowed without surrounding parentheses",
        ([], _) if follows_try_block(before) => "expected 'except' or 'finally' block",
        _ if in_brackets && ends_value && starts_value => "invalid syntax. Perhaps you forgot a comma?",
        _ => "invalid syntax",
    };
    message.into()
}

fn follows_try_block(before: &[Spanned]) -> bool {
    let mut depth = 0;
    let block_start = before.iter().rposition(|(token, _)| {
        depth += i32::from(*token == Tok::Dedent) - i32::from(*token == Tok::Indent);
        depth <= 0
    });
    block_start.is_some_and(|start| matches!(before[..=start], [.., (Tok::Try, _), _, _, (Tok::Indent, _)]))
}

/// A rule that the parser checks after its grammar has matched.
fn explain_rule(kind: LexicalErrorType) -> String {
    match kind {
        LexicalErrorType::UnpackedArgumentError => {
            "iterable argument unpacking follows keyword argument unpacking".into()
        }
        other => other.to_string(),
    }
}

/// `last_end` is where the last good token ends.
pub fn explain_lexical(error: LexicalError, text: &str, start: TextSize, last_end: TextSize, at_top: bool) -> Fault {
    let rest = skip_blanks(&text[(last_end - start).to_usize()..]);
    let token_start = start + TextSize::of(text) - TextSize::of(rest);
    let unprefixed = rest.trim_start_matches(|c: char| "rbfuRBFU".contains(c));
    let line_of = |offset: usize| text[..offset].trim_end_matches('\n').matches('\n').count() + 1;
    let here = |message: String| Fault::at(error.location, message);
    match &error.error {
        LexicalErrorType::IndentationError => here(error.error.to_string()).of_kind(ErrorKind::IndentationError),
        LexicalErrorType::TabError => here(error.error.to_string()).of_kind(ErrorKind::TabError),
        LexicalErrorType::UnrecognizedToken { tok } => Fault::at(token_start, invalid_character(*tok)),
        LexicalErrorType::NestingError if at_top => Fault::at(token_start, format!("unmatched '{}'", &rest[..1])),
        _ if unprefixed.starts_with("'''") || unprefixed.starts_with("\"\"\"") => {
            let line = line_of(text.len());
            Fault::at(token_start, format!("unterminated triple-quoted string literal (detected at line {line})"))
        }
        _ if unprefixed.starts_with(['\'', '"']) => {
            let line = line_of((error.location - start).to_usize().min(text.len()));
            Fault::at(token_start, format!("unterminated string literal (detected at line {line})"))
        }
        _ if rest.starts_with(|c: char| c.is_ascii_digit() || c == '.') => Fault::at(token_start, invalid_number(rest)),
        other => here(other.to_string()),
    }
}

fn skip_blanks(mut text: &str) -> &str {
    loop {
        text = text.trim_ascii_start();
        match text.strip_prefix('#').map(|comment| comment.split_once('\n')) {
            Some(line) => text = line.map_or("", |(_, rest)| rest),
            None => return text,
        }
    }
}

fn invalid_number(text: &str) -> &'static str {
    match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => "invalid hexadecimal literal",
        [b'0', b'o' | b'O', ..] => "invalid octal literal",
        [b'0', b'b' | b'B', ..] => "invalid binary literal",
        [b'0', b'0'..=b'9', ..] => {
            "leading zeros in decimal integer literals are not permitted; use an 0o prefix for octal integers"
        }
        _ => "invalid decimal literal",
    }
}

pub fn invalid_character(character: char) -> String {
    let point = u32::from(character);
    if character.is_ascii_graphic() {
        "invalid syntax".into()
    } else if character.escape_debug().len() > 1 {
        format!("invalid non-printable character U+{point:04X}")
    } else {
        format!("invalid character '{character}' (U+{point:04X})")
    }
}
