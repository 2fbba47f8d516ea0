//! Small programs from all of the language, aimed at the optimiser: a hot loop whose types change late, and whose
//! containers are aliased and changed under it.
//!
//! A program is a list of choices in `grammar.txt`. It shrinks as the list does, towards the first alternatives.

use std::collections::HashMap;
use std::sync::LazyLock;

use proptest::prelude::*;

use crate::program::Program;

/// Deeper than this, a symbol takes its first alternative, which leads no deeper.
const DEEPEST: usize = 7;
const MOST_CHOICES: usize = 160;

/// The alternatives of each symbol.
static GRAMMAR: LazyLock<HashMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let sections = include_str!("grammar.txt").split("\n== ").skip(1);
    let alternatives = |lines: std::str::Lines<'static>| {
        lines.flat_map(|line| line.split("  |  ")).filter(|it| !it.is_empty()).collect()
    };
    sections.map(str::lines).filter_map(|mut lines| Some((lines.next()?, alternatives(lines)))).collect()
});

/// Each with the name that it defines. One may use those before it.
static DEFINITIONS: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
    include_str!("definitions.txt").split("\n== ").skip(1).filter_map(|section| section.split_once('\n')).collect()
});

/// With finalisers, the compiler must keep the order in which objects die, and so compiles everything else with care.
pub fn program(has_finalisers: bool) -> impl Strategy<Value = Program> {
    prop::collection::vec(any::<u16>(), MOST_CHOICES / 4..MOST_CHOICES).prop_map(move |choices| {
        let mut writer = Writer { choices: choices.into_iter(), has_finalisers, text: String::new() };
        writer.expand("<program>", 0, 0);
        Program(with_definitions(writer.text))
    })
}

struct Writer {
    choices: std::vec::IntoIter<u16>,
    has_finalisers: bool,
    text: String,
}

impl Writer {
    fn expand(&mut self, template: &str, indent: usize, depth: usize) {
        for (index, line) in template.split('¶').enumerate() {
            let (mut rest, own) = (line.trim_start(), line.len() - line.trim_start().len());
            if index > 0 {
                self.text.push('\n');
                self.text.extend(std::iter::repeat_n(' ', indent + own));
            }
            while let Some((before, symbol, after)) = split_at_symbol(rest) {
                self.text.push_str(before);
                let alternative = self.choose(symbol, depth);
                self.expand(alternative, indent + own, depth + 1);
                rest = after;
            }
            self.text.push_str(rest);
        }
    }

    fn choose(&mut self, symbol: &str, depth: usize) -> &'static str {
        let alternatives = &GRAMMAR[if symbol == "mortal" && !self.has_finalisers { "simple" } else { symbol }];
        let choice = if depth < DEEPEST { self.choices.next().unwrap_or(0) } else { 0 };
        alternatives[(usize::from(choice) * alternatives.len()) >> u16::BITS]
    }
}

fn split_at_symbol(text: &str) -> Option<(&str, &str, &str)> {
    text.match_indices('<').find_map(|(start, _)| {
        let (symbol, after) = text[start + 1..].split_once('>')?;
        GRAMMAR.contains_key(symbol).then_some((&text[..start], symbol, after))
    })
}

fn mentions(text: &str, name: &str) -> bool {
    let is_in_name = |character: char| character.is_alphanumeric() || character == '_';
    text.match_indices(name)
        .any(|(at, _)| !text[..at].ends_with(is_in_name) && !text[at + name.len()..].starts_with(is_in_name))
}

/// Defines only what the program mentions: variables where it has a `$`, and the rest before it.
fn with_definitions(mut text: String) -> String {
    let mut variables = Vec::new();
    for (name, definition) in DEFINITIONS.iter().rev() {
        let is_used = mentions(&text, name) || variables.iter().any(|variable: &&str| mentions(variable, name));
        match definition.trim_end().strip_prefix('$') {
            Some(variable) if is_used => variables.insert(0, variable),
            None if is_used => text = format!("{}\n{text}", definition.trim_end()),
            _ => {}
        }
    }
    let names = variables.iter().filter_map(|variable| variable.split_once(" = ")).map(|(name, _)| format!("{name}, "));
    text.replace("$$", &format!("({})", names.collect::<String>()))
        .replace('$', &[&variables[..], &["pass"]].concat().join("; "))
        + "\n"
}
