//! Errors for the user, rendered like rustc's.

use std::ops::Range;
use std::path::Path;
use std::{fmt, io};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

#[derive(Debug)]
pub struct Diagnostic {
    message: String,
    location: Option<Box<Location>>,
    help: Vec<String>,
}

#[derive(Debug)]
struct Location {
    path: String,
    /// The file's text, if it could be read, and the bytes at fault.
    excerpt: Option<(String, Range<usize>)>,
}

impl Diagnostic {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), location: None, help: Vec::new() }
    }

    pub fn unreadable(path: &Path, error: &io::Error) -> Self {
        Self::new(format!("cannot read {}: {error}", path.display())).locate(path, None)
    }

    /// Points at a range of bytes in a file's text.
    pub fn at(self, path: &Path, source: &str, span: Range<usize>) -> Self {
        let start = source.floor_char_boundary(span.start);
        self.locate(path, Some((source.into(), start..source.ceil_char_boundary(span.end).max(start))))
    }

    pub fn help(mut self, advice: impl Into<String>) -> Self {
        self.help.push(advice.into());
        self
    }

    fn locate(self, path: &Path, excerpt: Option<(String, Range<usize>)>) -> Self {
        Self { location: Some(Box::new(Location { path: path.display().to_string(), excerpt })), ..self }
    }

    /// Writes to standard error, in colour on a terminal.
    pub fn report(&self) {
        anstream::eprintln!("{}", self.render(&Renderer::styled()));
    }

    fn render(&self, renderer: &Renderer) -> String {
        let mut group = Group::with_title(Level::ERROR.primary_title(&self.message));
        group = match self.location.as_deref() {
            Some(Location { path, excerpt: Some((source, span)) }) => {
                group.element(Snippet::source(source).path(path).annotation(AnnotationKind::Primary.span(span.clone())))
            }
            Some(Location { path, excerpt: None }) => group.element(Origin::path(path).line(1).char_column(1)),
            None => group,
        };
        renderer.render(&[group.elements(self.help.iter().map(|advice| Level::HELP.message(advice)))])
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(&Renderer::plain()))
    }
}
