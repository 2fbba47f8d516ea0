//! Quoted-printable.

use nilpy_runtime::codecs::escape::leading_digits;

const LINE: usize = 76;

pub fn decode(mut text: &[u8], is_header: bool) -> Vec<u8> {
    let mut bytes = Vec::new();
    loop {
        let (byte, length) = match text {
            [] | [b'='] => return bytes,
            [b'=', b'\n' | b'\r', ..] => {
                (None, text.iter().position(|&byte| byte == b'\n').map_or(text.len(), |end| end + 1))
            }
            [b'=', b'=', ..] => (Some(b'='), 2),
            [b'=', digits @ ..] if let (value, 2) = leading_digits(digits, 16, 2) => (Some(value as u8), 3),
            [b'_', ..] if is_header => (Some(b' '), 1),
            [byte, ..] => (Some(*byte), 1),
        };
        bytes.extend(byte);
        text = &text[length..];
    }
}

pub fn encode(bytes: &[u8], quotes_tabs: bool, is_text: bool, is_header: bool) -> Vec<u8> {
    let uses_returns = bytes.iter().position(|&byte| byte == b'\n').is_some_and(|end| bytes[..end].ends_with(b"\r"));
    let ending: &[u8] = if uses_returns { b"\r\n" } else { b"\n" };
    let (mut text, mut column, mut rest) = (Vec::new(), 0, bytes);
    while let [byte, after @ ..] = rest {
        if let Some(after) = rest.strip_prefix(b"\n").or(rest.strip_prefix(b"\r\n")).filter(|_| is_text) {
            if let Some(space) = text.pop_if(|last| matches!(last, b' ' | b'\t')) {
                text.extend(format!("={space:02X}").bytes());
            }
            text.extend(ending);
            (column, rest) = (0, after);
            continue;
        }
        let is_quoted = match byte {
            b'_' => is_header,
            b'.' => column == 0 && matches!(after, [] | [b'\n' | b'\r' | 0, ..]),
            b'\r' | b'\n' => !is_text,
            b'\t' | b' ' => quotes_tabs || after.is_empty(),
            _ => *byte == b'=' || !byte.is_ascii_graphic(),
        };
        let width = if is_quoted { 3 } else { 1 };
        if column + width >= LINE && (is_quoted || !matches!(after, [] | [b'\n', ..])) {
            text.push(b'=');
            text.extend(ending);
            column = 0;
        }
        if is_quoted {
            text.extend(format!("={byte:02X}").bytes())
        } else {
            text.push(if is_header && *byte == b' ' { b'_' } else { *byte })
        }
        (column, rest) = (column + width, after);
    }
    text
}
