//! What a build has to tell the user.

use std::path::{Path, PathBuf};

use nilpy_frontend::SyntaxError;

#[derive(Debug)]
pub struct Problem {
    pub message: String,
    pub place: Option<Box<Place>>,
    pub help: Option<String>,
}

/// Lines and columns count from 1, columns in characters.
#[derive(Debug)]
pub struct Place {
    pub path: PathBuf,
    pub line: u32,
    pub columns: std::ops::Range<u32>,
    /// The line, unless the file could not be read.
    pub text: Option<String>,
}

impl Problem {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), place: None, help: None }
    }

    pub fn unreadable(path: &Path, error: &std::io::Error) -> Self {
        Self::new(format!("cannot read {}: {error}", path.display())).at(Place {
            path: path.into(),
            line: 1,
            columns: 1..1,
            text: None,
        })
    }

    pub fn syntax(path: &Path, error: SyntaxError) -> Self {
        let end = if error.end_line == error.line { error.end_column } else { u32::MAX };
        Self::new(error.to_string()).at(Place {
            path: path.into(),
            line: error.line,
            columns: error.column..end,
            text: Some(error.text),
        })
    }

    pub fn at(self, place: Place) -> Self {
        Self { place: Some(Box::new(place)), ..self }
    }

    pub fn help(self, advice: impl Into<String>) -> Self {
        Self { help: Some(advice.into()), ..self }
    }
}
