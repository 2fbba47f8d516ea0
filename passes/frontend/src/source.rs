//! Decodes a source file, and maps its byte offsets to lines.

use rustpython_parser::text_size::TextSize;

use crate::SyntaxError;
use crate::error::Fault;

/// Text whose only line break is `\n`.
pub struct Source {
    text: String,
    line_starts: Vec<u32>,
}

impl Source {
    pub fn new(text: &str) -> Self {
        let text = if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.to_owned() };
        let breaks = text.match_indices('\n').map(|(offset, _)| offset as u32 + 1);
        Self { line_starts: [0].into_iter().chain(breaks).collect(), text }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The line of that number, counted from 1, without its break.
    pub fn line(&self, number: u32) -> &str {
        let start = self.line_starts.get(number.wrapping_sub(1) as usize);
        start.and_then(|&start| self.text[start as usize..].lines().next()).unwrap_or("")
    }

    /// Both count from 1.
    pub(crate) fn line_and_byte(&self, offset: TextSize) -> (u32, u32) {
        let offset = offset.to_u32();
        let line = self.line_starts.partition_point(|&start| start <= offset);
        (line as u32, offset - self.line_starts[line - 1] + 1)
    }

    /// The inverse of `line_and_byte`.
    pub(crate) fn offset(&self, line: u32, byte: u32) -> TextSize {
        TextSize::new(self.line_starts[line as usize - 1] + byte - 1)
    }

    pub(crate) fn line_and_column(&self, offset: TextSize) -> (u32, u32) {
        let (line, byte) = self.line_and_byte(offset);
        let before = self.line(line).char_indices().take_while(|&(index, _)| (index as u32) < byte - 1);
        (line, before.count() as u32 + 1)
    }
}

/// Reads a file's bytes as its byte order mark or coding line says.
pub fn decode(bytes: &[u8]) -> Result<Source, SyntaxError> {
    let (bytes, marked) = bytes.strip_prefix(b"\xef\xbb\xbf").map_or((bytes, false), |rest| (rest, true));
    let fail = |offset: usize, message: String| {
        let before = Source::new(&String::from_utf8_lossy(&bytes[..offset]));
        let whole = Source::new(&String::from_utf8_lossy(bytes));
        Err(Fault::at(TextSize::of(before.text()), message).locate(&whole))
    };
    let (offset, declared) = coding_line(bytes).unwrap_or((0, "utf-8".into()));
    let encoding = declared.to_ascii_lowercase().replace('_', "-");
    let is = |names: &[&str]| {
        names.iter().filter_map(|name| encoding.strip_prefix(name)).any(|rest| rest.is_empty() || rest.starts_with('-'))
    };
    let is_utf8 = is(&["utf-8", "utf8"]);
    if marked && !is_utf8 {
        return fail(offset, format!("encoding problem: {declared} with BOM"));
    }
    if is(&["latin-1", "latin1", "iso-8859-1", "iso8859-1", "iso-latin-1"]) {
        return Ok(Source::new(&bytes.iter().map(|&byte| char::from(byte)).collect::<String>()));
    }
    let extends_ascii = ["ascii", "us-ascii", "cp125", "windows-125", "iso-8859-", "iso8859-", "koi8-", "euc-", "gb"];
    let is_plain = bytes.is_ascii() && extends_ascii.iter().any(|prefix| encoding.starts_with(prefix));
    if !is_utf8 && !is_plain {
        return fail(offset, format!("nilpy cannot read this file as {declared}; save it as UTF-8"));
    }
    match std::str::from_utf8(bytes) {
        Ok(text) => Ok(Source::new(text)),
        Err(error) => {
            let offset = error.valid_up_to();
            fail(offset, format!("Non-UTF-8 code starting with '\\x{:02x}', but no encoding declared", bytes[offset]))
        }
    }
}

/// The offset of the line that declares an encoding (PEP 263), and the name there.
fn coding_line(bytes: &[u8]) -> Option<(usize, String)> {
    let mut offset = 0;
    for line in bytes.split_inclusive(|&byte| byte == b'\n').take(2) {
        let comment = String::from_utf8_lossy(line.trim_ascii());
        if !comment.is_empty() && !comment.starts_with('#') {
            break;
        }
        for rest in comment.split("coding").skip(1).filter_map(|rest| rest.strip_prefix([':', '='])) {
            let in_name = |c: &char| c.is_ascii_alphanumeric() || "-_.".contains(*c);
            let name: String = rest.trim_start().chars().take_while(in_name).collect();
            if !name.is_empty() {
                return Some((offset, name));
            }
        }
        offset += line.len();
    }
    None
}
