//! Errors for the user, rendered like rustc's.

use std::ops::Range;
use std::path::Path;
use std::{fmt, io};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use nilpy_passes::Problem;

#[derive(Debug)]
pub struct Diagnostic {
    message: String,
    location: Option<Box<Location>>,
    help: Vec<String>,
}

#[derive(Debug)]
struct Location {
    path: String,
    line: usize,
    /// The line's text, if the file could be read, and the bytes at fault.
    excerpt: Option<(String, Range<usize>)>,
}

impl From<Problem> for Diagnostic {
    fn from(Problem { message, place, help }: Problem) -> Self {
        let location = place.map(|place| {
            let excerpt = place.text.map(|text| {
                let byte = |column: u32| text.char_indices().nth(column as usize - 1).map_or(text.len(), |(at, _)| at);
                let span = byte(place.columns.start)..byte(place.columns.end.max(place.columns.start));
                (text, span)
            });
            Box::new(Location { path: place.path.display().to_string(), line: place.line as usize, excerpt })
        });
        Self { message, location, help: Vec::from_iter(help) }
    }
}

impl Diagnostic {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), location: None, help: Vec::new() }
    }

    pub fn unreadable(path: &Path, error: &io::Error) -> Self {
        Problem::unreadable(path, error).into()
    }

    pub fn help(mut self, advice: impl Into<String>) -> Self {
        self.help.push(advice.into());
        self
    }

    /// Writes to standard error, in colour on a terminal.
    pub fn report(&self) {
        anstream::eprintln!("{}", self.render(Level::ERROR, &Renderer::styled()));
    }

    pub fn report_as_note(&self) {
        anstream::eprintln!("{}", self.render(Level::NOTE, &Renderer::styled()));
    }

    fn render(&self, level: Level, renderer: &Renderer) -> String {
        let mut group = Group::with_title(level.primary_title(&self.message));
        group = match self.location.as_deref() {
            Some(Location { path, line, excerpt: Some((source, span)) }) => group.element(
                Snippet::source(source)
                    .line_start(*line)
                    .path(path)
                    .annotation(AnnotationKind::Primary.span(span.clone())),
            ),
            Some(Location { path, excerpt: None, .. }) => group.element(Origin::path(path).line(1).char_column(1)),
            None => group,
        };
        renderer.render(&[group.elements(self.help.iter().map(|advice| Level::HELP.message(advice)))])
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(Level::ERROR, &Renderer::plain()))
    }
}
