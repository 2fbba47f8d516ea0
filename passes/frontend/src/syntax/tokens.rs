//! Prepares the lexer's tokens for the parser: limits nesting, normalises names, decodes strings, and decides where
//! the soft keywords are keywords.

use rustpython_parser::lexer::{Lexer, LexicalError, LexicalErrorType, Spanned};
use rustpython_parser::text_size::{TextRange, TextSize};
use rustpython_parser::{StringKind, Tok};
use unicode_normalization::UnicodeNormalization;

use super::{Literals, diagnose, literals};
use crate::ErrorKind;
use crate::error::{Fault, Result};

/// CPython's limits.
const MAX_BRACKETS: usize = 200;
const MAX_INDENTS: usize = 100;

/// The tokens up to the first fault, and that fault.
pub fn tokenise(text: &str, start: TextSize, literals: &mut Literals) -> (Vec<Spanned>, Option<Fault>) {
    let (raw, error) = lex(text, start);
    let mut filter = Filter { tokens: Vec::with_capacity(raw.len()), brackets: Vec::new(), indents: 0 };
    let fault = filter.run(raw, literals).err().or_else(|| {
        let error = error?;
        Some(match (&error.error, filter.brackets.last()) {
            (LexicalErrorType::Eof, Some(&(open, range))) => Fault::new(range, format!("'{open}' was never closed")),
            _ => {
                let last_end = filter.tokens.last().map_or(start, |(_, range)| range.end());
                diagnose::explain_lexical(error, text, start, last_end, filter.brackets.is_empty())
            }
        })
    });
    decide_soft_keywords(&mut filter.tokens);
    (filter.tokens, fault)
}

fn lex(text: &str, start: TextSize) -> (Vec<Spanned>, Option<LexicalError>) {
    let mut text = text.to_owned();
    loop {
        let mut tokens = Vec::new();
        let error = Lexer::new(text.chars(), start).try_for_each(|token| token.map(|token| tokens.push(token))).err();
        match error {
            Some(LexicalError { error: LexicalErrorType::TabsAfterSpaces, location }) => {
                move_tabs_first(&mut text, (location - start).to_usize());
            }
            error => return (tokens, error),
        }
    }
}

/// Rewrites the indentation around `offset` in the one order that the lexer accepts. Form feeds keep its length.
fn move_tabs_first(text: &mut String, offset: usize) {
    let start = text[..offset].trim_end_matches([' ', '\t']).len();
    let end = text.len() - text[offset..].trim_start_matches([' ', '\t']).len();
    let mut runs = text[start..end].split('\t').map(str::len);
    let spaces = runs.next_back().unwrap_or(0);
    let tabs: usize = runs.map(|spaces| spaces / 8 + 1).sum();
    let padding = end - start - tabs - spaces;
    text.replace_range(start..end, &["\x0c".repeat(padding), "\t".repeat(tabs), " ".repeat(spaces)].concat());
}

struct Filter {
    tokens: Vec<Spanned>,
    brackets: Vec<(char, TextRange)>,
    indents: usize,
}

impl Filter {
    fn run(&mut self, raw: Vec<Spanned>, literals: &mut Literals) -> Result {
        let mut raw = raw.into_iter().peekable();
        while let Some((mut token, mut range)) = raw.next() {
            match &mut token {
                Tok::Lpar => self.open('(', range)?,
                Tok::Lsqb => self.open('[', range)?,
                Tok::Lbrace => self.open('{', range)?,
                Tok::Rpar => self.close('(', ')', range)?,
                Tok::Rsqb => self.close('[', ']', range)?,
                Tok::Rbrace => self.close('{', '}', range)?,
                Tok::Indent if self.indents + 1 == MAX_INDENTS => {
                    return Err(
                        Fault::new(range, "too many levels of indentation").of_kind(ErrorKind::IndentationError)
                    );
                }
                Tok::Indent => self.indents += 1,
                Tok::DoubleStar if matches!(self.tokens[..], [.., (Tok::Star, _), (Tok::Comma, _)]) => {
                    return Err(Fault::new(range, "named arguments must follow bare *"));
                }
                Tok::Dedent => self.indents -= 1,
                Tok::Name { name } if !name.is_ascii() => *name = normalise(name, range)?,
                Tok::String { .. } => {
                    let mut run = vec![(token, range)];
                    run.extend(std::iter::from_fn(|| raw.next_if(|(next, _)| matches!(next, Tok::String { .. }))));
                    range = range.cover(run[run.len() - 1].1);
                    let literal = literals::decode(&run, range, literals)?;
                    literals.insert(range.start(), literal);
                    token = Tok::String { value: String::new(), kind: StringKind::String, triple_quoted: false };
                }
                _ => {}
            }
            self.tokens.push((token, range));
        }
        Ok(())
    }

    fn open(&mut self, bracket: char, range: TextRange) -> Result {
        if self.brackets.len() == MAX_BRACKETS {
            return Err(Fault::new(range, "too many nested parentheses"));
        }
        self.brackets.push((bracket, range));
        Ok(())
    }

    fn close(&mut self, expected: char, bracket: char, range: TextRange) -> Result {
        match self.brackets.pop() {
            Some((open, _)) if open == expected => Ok(()),
            Some((open, _)) => Err(Fault::new(
                range,
                format!("closing parenthesis '{bracket}' does not match opening parenthesis '{open}'"),
            )),
            None => Err(Fault::new(range, format!("unmatched '{bracket}'"))),
        }
    }
}

fn normalise(name: &str, range: TextRange) -> Result<String> {
    // The lexer takes a lone emoji for a name.
    match name.chars().next() {
        Some(first) if first != '_' && !first.is_alphabetic() && !matches!(first, '\u{2118}' | '\u{212e}') => {
            Err(Fault::new(range, diagnose::invalid_character(first)))
        }
        _ => Ok(name.nfkc().collect()),
    }
}

/// `match` is a keyword where it starts a line that ends in a colon, and `case` where it starts a line right inside.
fn decide_soft_keywords(tokens: &mut [Spanned]) {
    let mut blocks_are_match = Vec::new();
    let mut after_match = false;
    for line in tokens.split_inclusive_mut(|(token, _)| *token == Tok::Newline) {
        let mut first = 0;
        while let Some((token @ (Tok::Indent | Tok::Dedent), _)) = line.get(first) {
            if *token == Tok::Indent {
                blocks_are_match.push(after_match);
            } else {
                blocks_are_match.pop();
            }
            first += 1;
        }
        after_match = matches!(line[first..], [(Tok::Match, _), _, .., (Tok::Colon, _), (Tok::Newline, _)]);
        for (index, (token, _)) in line.iter_mut().enumerate() {
            let name = match token {
                Tok::Match if index != first || !after_match => "match",
                Tok::Case if index != first || blocks_are_match.last() != Some(&true) => "case",
                Tok::Type => "type",
                _ => continue,
            };
            *token = Tok::Name { name: name.into() };
        }
    }
}
