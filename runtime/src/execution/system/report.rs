//! Prints exceptions that nothing caught, as CPython does, but without its `~` marks around an operator.

use std::collections::HashMap;

use rustc_hash::FxHashSet;

use super::{suggestions, sys, sys_attribute};
use crate::exceptions::{Exception, SyntaxError, SystemExit, group_members};
use crate::execution::{Frame, Traceback, program, source_text, write_text};
use crate::prelude::*;

const MOST_ENTRIES: usize = 1000;
/// How often the same entry is shown in a row.
const MOST_REPEATS: usize = 3;
const MOST_MEMBERS: usize = 15;
const DEEPEST_GROUP: usize = 10;

crate::struct_sequence!(
    UnraisableHookArgs,
    "UnraisableHookArgs",
    ["exc_type", "exc_value", "exc_traceback", "err_msg", "object"]
);

/// Calls `sys.excepthook`. Gives the `SystemExit` that it raised, if any.
pub(super) fn report_uncaught(exception: &Value) -> Option<Value> {
    let details = [exception.class().into(), exception.clone(), Exception::traceback(exception)];
    ["last_type", "last_value", "last_traceback"]
        .into_iter()
        .zip(&details)
        .for_each(|(key, value)| sys::namespace().define(key, value.clone()));
    let Some(hook) = sys_attribute(name!("excepthook")) else {
        write_error(&format!("sys.excepthook is missing\n{}", describe(exception)));
        return None;
    };
    let failure = call(&hook, &details).err().map(|Raised| exceptions::take_exception())?;
    if failure.is_instance_of(SystemExit::class()) {
        return Some(failure);
    }
    write_error(&format!(
        "Error in sys.excepthook:\n{}\nOriginal exception was:\n{}",
        describe(&failure),
        describe(exception)
    ));
    None
}

/// Takes the pending exception, and passes it to `sys.unraisablehook`.
pub fn report_unraisable(object: &Value) {
    report_unraisable_as(None, object);
}

pub fn report_unraisable_as(message: Option<&str>, object: &Value) {
    let exception = exceptions::take_exception();
    if Exception::traceback(&exception).is_none() {
        Exception::set_traceback(&exception, Frame::with_current(Traceback::at).into());
    }
    let details =
        [exception.class().into(), exception.clone(), Exception::traceback(&exception), message.into(), object.clone()];
    match sys_attribute(name!("unraisablehook")).filter(|hook| !hook.is_none()) {
        Some(hook) if call1(&hook, &UnraisableHookArgs::make(&details)).is_err() => {
            print_unraisable(&exceptions::take_exception(), Some("Exception ignored in sys.unraisablehook"), &hook);
        }
        Some(_) => {}
        None => print_unraisable(&exception, message, object),
    }
}

pub(super) fn print_unraisable(exception: &Value, message: Option<&str>, object: &Value) {
    let mut report = Report::default();
    match (message, object.non_none()) {
        (_, Some(object)) => {
            let shown = or_else(repr(object), "<object repr() failed>");
            report.line(&format!("{}: {shown}", message.unwrap_or("Exception ignored in")));
        }
        (Some(message), None) => report.line(&format!("{message}:")),
        (None, None) => {}
    }
    report.traceback(exception, "Traceback (most recent call last):");
    report.line(&format!("{}: {}", class_name(exception), or_else(to_str(exception), "<exception str() failed>")));
    write_error(&report.text);
}

pub fn print_exception(exception: &Value) {
    write_error(&describe(exception));
}

fn describe(exception: &Value) -> String {
    if !exceptions::is_exception(exception) {
        return format!(
            "TypeError: print_exception(): Exception expected for value, {} found\n",
            exception.type_name()
        );
    }
    let mut report = Report::default();
    report.chain(exception);
    report.text
}

pub(super) fn write_error(text: &str) {
    let Some(stderr) = sys_attribute(name!("stderr")).filter(|stream| !stream.is_none()) else { return };
    if write_text(&stderr, &Str::new(text)).and_then(|()| call_method(&stderr, name!("flush"), &[])).is_err() {
        exceptions::take_exception();
    }
}

/// Reporting must go on whatever Python code does.
fn or_else(text: PyResult<Ref<Str>>, fallback: &str) -> String {
    text.map_err(|Raised| exceptions::take_exception()).map_or_else(|_| fallback.into(), |text| text.to_string())
}

fn attribute(object: &Value, name: &Str) -> Option<Value> {
    get_attr(object, name).map_err(|Raised| exceptions::take_exception()).ok().filter(|value| !value.is_none())
}

fn class_name(exception: &Value) -> String {
    let class = exception.class();
    match class.module().as_ref().and_then(Value::downcast::<Str>) {
        Some(module) if module == "builtins" || module == "__main__" => class.qualified_name().to_string(),
        Some(module) => format!("{module}.{}", class.qualified_name()),
        None => format!("<unknown>.{}", class.qualified_name()),
    }
}

/// The embedded text of a module, or else its file's.
pub(super) fn source_of(path: &str) -> String {
    let embedded = program().modules.iter().find(|module| module.path == path).map(source_text);
    embedded.or_else(|| std::fs::read_to_string(path).ok()).unwrap_or_default()
}

#[derive(Default)]
struct Report {
    text: String,
    /// How many exception groups are around what is being written, counting the members of the outermost as two.
    depth: usize,
    seen: FxHashSet<u128>,
    sources: HashMap<String, String>,
}

impl Report {
    fn line(&mut self, text: &str) {
        let margin = if self.depth == 0 { String::new() } else { format!("{}| ", "  ".repeat(self.depth)) };
        text.split('\n').for_each(|line| self.text.extend([&*margin, line, "\n"]));
    }

    fn rule(&mut self, text: &str) {
        self.text.extend([&*"  ".repeat(self.depth), text, "\n"]);
    }

    /// The exception, after those that led to it.
    fn chain(&mut self, exception: &Value) {
        let mut chain = vec![(exception.clone(), None)];
        self.seen.insert(exception.id());
        while let Some((earlier, link)) = chain.last().and_then(|(later, _)| predecessor(later))
            && self.seen.insert(earlier.id())
        {
            chain.push((earlier, Some(link)));
        }
        for (exception, link) in chain.iter().rev() {
            match group_members(exception) {
                Some(members) => self.group(exception, &members),
                None => {
                    self.traceback(exception, "Traceback (most recent call last):");
                    self.summary(exception);
                }
            }
            link.iter().for_each(|link| self.line(&format!("\n{link}\n")));
        }
    }

    fn group(&mut self, group: &Value, members: &[Value]) {
        let outer = self.depth;
        if outer > DEEPEST_GROUP {
            return self.line(&format!("... (max_group_depth is {DEEPEST_GROUP})"));
        }
        self.depth = outer.max(1);
        let start = self.text.len();
        self.traceback(group, "Exception Group Traceback (most recent call last):");
        if outer == 0 && self.text.len() > start {
            self.text.replace_range(start..start + 3, "  +");
        }
        self.summary(group);
        for (index, member) in members.iter().enumerate().take(MOST_MEMBERS + 1) {
            let title = if index < MOST_MEMBERS { (index + 1).to_string() } else { "...".into() };
            self.rule(&format!("{}+---------------- {title} ----------------", if index == 0 { "+-" } else { "  " }));
            self.depth += 1;
            match members.len() - index {
                _ if index < MOST_MEMBERS => self.chain(member),
                more => self.line(&format!("and {more} more exception{}", if more == 1 { "" } else { "s" })),
            }
            self.depth -= 1;
        }
        if !self.text.ends_with("+------------------------------------\n") {
            self.rule("  +------------------------------------");
        }
        self.depth = outer;
    }

    fn traceback(&mut self, exception: &Value, title: &str) {
        let limit = sys_attribute(name!("tracebacklimit")).and_then(|limit| limit.as_i64());
        let limit = limit.map_or(MOST_ENTRIES, |limit| limit.max(0) as usize);
        let entries: Vec<_> = Traceback::entries(Exception::traceback(exception).downcast_ref()).collect();
        let entries = &entries[entries.len().saturating_sub(limit)..];
        if !entries.is_empty() {
            self.line(title);
        }
        let place =
            |entry: &Traceback| (entry.frame.code.filename.to_string(), entry.line, entry.frame.code.name.to_string());
        for run in entries.chunk_by(|first, second| place(first) == place(second)) {
            run.iter().take(MOST_REPEATS).for_each(|entry| self.entry(entry));
            if let more @ 1.. = run.len().saturating_sub(MOST_REPEATS) {
                self.line(&format!("  [Previous line repeated {more} more time{}]", if more == 1 { "" } else { "s" }));
            }
        }
    }

    fn entry(&mut self, entry: &Traceback) {
        let (path, name) = (entry.frame.code.filename.to_string(), &entry.frame.code.name);
        self.line(&format!("  File \"{path}\", line {}, in {name}", entry.line));
        let source = self.sources.entry(path).or_insert_with_key(|path| source_of(path));
        let Some(line) = source.lines().nth((entry.line as usize).wrapping_sub(1)).map(str::to_owned) else { return };
        self.line(&format!("    {}", line.trim_start()));
        let Some(location) = entry.location() else { return };
        let end = if location.more_lines == 0 { location.end_column as usize - 1 } else { line.trim_end().len() };
        let start = location.column as usize - 1;
        if let (Some(before), Some(marked)) =
            (line.get(..start), line.get(start..end).filter(|it| !it.is_empty() && *it != line.trim()))
        {
            self.line(&format!(
                "    {}{}",
                " ".repeat(before.trim_start().chars().count()),
                "^".repeat(marked.chars().count())
            ));
        }
    }

    /// The class, the message and the notes.
    fn summary(&mut self, exception: &Value) {
        let is_syntax_error = exception.is_instance_of(SyntaxError::class());
        let line = attribute(exception, name!("lineno")).and_then(|line| line.as_i64()).filter(|_| is_syntax_error);
        line.into_iter().for_each(|line| self.syntax_error_place(exception, line));
        let message = line.and_then(|_| attribute(exception, name!("msg"))).unwrap_or_else(|| exception.clone());
        let message = or_else(to_str(&message), "<exception str() failed>");
        let hint =
            suggestions::closest_name(exception).map_or(String::new(), |name| format!(". Did you mean: '{name}'?"));
        self.line(&format!("{}{}{message}{hint}", class_name(exception), if message.is_empty() { "" } else { ": " }));
        match attribute(exception, name!("__notes__")) {
            Some(notes) if matches!(notes.base().tag(), Tag::List | Tag::Tuple) => {
                for note in collect(notes.base()).unwrap_or_default() {
                    self.line(&or_else(to_str(&note), "<note str() failed>"));
                }
            }
            Some(other) => self.line(&or_else(repr(&other), "<__notes__ repr() failed>")),
            None => {}
        }
    }

    fn syntax_error_place(&mut self, error: &Value, line: i64) {
        let text = |name| attribute(error, name).map(|value| or_else(to_str(&value), ""));
        self.line(&format!("  File \"{}\", line {line}", text(name!("filename")).as_deref().unwrap_or("<string>")));
        let Some(source) = text(name!("text")) else { return };
        self.line(&format!("    {}", source.trim()));
        let [start, end] = [name!("offset"), name!("end_offset")].map(|name| attribute(error, name)?.as_i64());
        let indentation = (source.len() - source.trim_start().len()) as i64;
        if let Some(start) = start.filter(|&start| start > indentation) {
            let fit = |count: i64| (count as usize).min(source.len());
            let marks = "^".repeat(fit((end.unwrap_or(0) - start).max(1)));
            self.line(&format!("    {}{marks}", " ".repeat(fit(start - 1 - indentation))));
        }
    }
}

fn predecessor(exception: &Value) -> Option<(Value, &'static str)> {
    match (Exception::cause(exception), Exception::context(exception)) {
        (cause, _) if !cause.is_none() => {
            Some((cause, "The above exception was the direct cause of the following exception:"))
        }
        (_, context) if context.is_none() || Exception::suppresses_context(exception) => None,
        (_, context) => Some((context, "During handling of the above exception, another exception occurred:")),
    }
}
