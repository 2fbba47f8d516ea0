//! `nilpy explain`: what the optimiser chose, and which lines of the program kept it from better.

use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use anstyle::Style;
use nilpy::Diagnostic;
use nilpy_optimiser::explain::{Cause, Explanation, Function, Variable};

#[derive(clap::Args)]
pub struct Explain {
    /// The program: a .py or .npy file
    file: PathBuf,
    /// Print JSON, for tools
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    settings: super::Settings,
}

impl Explain {
    pub fn run(self) -> Result<ExitCode, Diagnostic> {
        let explanation = nilpy::explain(&self.file, &self.settings.options())?;
        if self.json {
            return super::print(serde_json::to_string_pretty(&explanation).expect("it is plain data") + "\n");
        }
        super::print(render(&explanation))
    }
}

fn render(explanation: &Explanation) -> String {
    let mut report = Report::default();
    report.heading("Class attributes", explanation.class_attributes.len());
    for attribute in &explanation.class_attributes {
        let (name, lowering) = (format!("{}.{}", attribute.class, attribute.name), attribute.lowering);
        report.row(&name, if attribute.constant { "copy (a constant: nothing writes it)" } else { lowering });
        if lowering == "fall-through" {
            report.note(format!("each read of `{name}` checks the instance, then the class"), &attribute.causes);
        }
    }
    report.heading("Classes", explanation.classes.len());
    for class in &explanation.classes {
        report.row(&format!("{} {{{}}}", class.name, list(&class.fields)), class.classref);
        report.note(format!("`{}` has no planned fields", class.name), &class.causes);
        report.widened(&format!("the field `{}.", class.name), &class.fields);
    }
    report.heading("Functions", explanation.functions.len());
    explanation.functions.iter().for_each(|function| report.function(function));
    report.heading("Calls", explanation.calls.len());
    for call in &explanation.calls {
        let callees = if call.callees.is_empty() { "an unknown value".into() } else { call.callees.join(" | ") };
        report.row(&format!("line {}, in {}: {callees}", call.position.line, call.caller), call.lowering);
        report.note(format!("this call binds its arguments at run time, in `{}`", call.caller), &call.causes);
    }
    format!("{}{}", report.table.trim_start(), report.notes)
}

fn list(variables: &[Variable]) -> String {
    variables.iter().map(|variable| format!("{}: {}", variable.name, types(variable))).collect::<Vec<_>>().join(", ")
}

fn types(variable: &Variable) -> String {
    if variable.types.is_empty() { "?".into() } else { variable.types.join(" | ") }
}

/// A table of choices, then a note for each that has a cause.
#[derive(Default)]
struct Report {
    table: String,
    notes: String,
}

impl Report {
    fn heading(&mut self, title: &str, rows: usize) {
        let bold = Style::new().bold();
        if rows > 0 {
            writeln!(self.table, "\n{bold}{title}{bold:#}").expect("a string");
        }
    }

    fn row(&mut self, subject: &str, choice: &str) {
        writeln!(self.table, "  {subject:<70}  {choice}").expect("a string");
    }

    fn function(&mut self, function: &Function) {
        let is_widened = function.parameters.iter().any(|parameter| parameter.lowering == "widened");
        let lowering = if is_widened { "widened" } else { "specialised" };
        let choice = match function.body {
            "typed" => lowering.into(),
            "cold" => format!("{lowering}; runs too seldom for a typed body"),
            "uncalled" => "generic: no call of it was seen".into(),
            _ => "generic: it is very large, or looks at frames".into(),
        };
        self.row(&format!("{}({}) -> {}", function.name, list(&function.parameters), types(&function.result)), &choice);
        self.widened(&format!("in `{}`, the parameter `", function.name), &function.parameters);
        self.note(format!("`{}` gives a variant: {}", function.name, types(&function.result)), &function.result.causes);
    }

    fn widened(&mut self, prefix: &str, variables: &[Variable]) {
        for variable in variables {
            self.note(format!("{prefix}{}` is a variant: {}", variable.name, types(variable)), &variable.causes);
        }
    }

    fn note(&mut self, title: String, causes: &[Cause]) {
        let snippets = causes.iter().filter_map(|Cause { reason, position }| {
            let source = nilpy_frontend::decode(&std::fs::read(&position.file).ok()?).ok()?;
            let line = source.text().lines().nth(position.line as usize - 1)?.to_owned();
            let span = line.len() - line.trim_start().len()..line.trim_end().len();
            let annotation = AnnotationKind::Primary.span(span).label(*reason);
            Some(Snippet::source(line).path(&position.file).line_start(position.line as usize).annotation(annotation))
        });
        if !causes.is_empty() {
            let group = Group::with_title(Level::NOTE.primary_title(title)).elements(snippets);
            writeln!(self.notes, "\n{}", Renderer::styled().render(&[group])).expect("a string");
        }
    }
}
