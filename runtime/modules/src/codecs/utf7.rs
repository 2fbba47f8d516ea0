//! UTF-7: ASCII, with runs of UTF-16 in base 64 between `+` and an optional `-`.

use nilpy_runtime::codecs::Fault;
use nilpy_runtime::prelude::*;

use crate::binascii::base64::{digit_value, encode as base64};

fn is_direct(code_point: u32) -> bool {
    u8::try_from(code_point)
        .is_ok_and(|byte| b"\t\n\r ".contains(&byte) || byte.is_ascii_graphic() && !b"+\\~".contains(&byte))
}

pub fn encode(text: &Str) -> Vec<u8> {
    let (mut output, mut rest) = (Vec::new(), text.code_points().peekable());
    while let Some(first) = rest.next() {
        match first {
            0x2b => output.extend(b"+-"),
            _ if is_direct(first) => output.push(first as u8),
            _ => {
                let run = std::iter::successors(Some(first), |_| rest.next_if(|&next| !is_direct(next)));
                let units = run.flat_map(|it| {
                    char::from_u32(it).map_or_else(|| vec![it as u16], |it| it.encode_utf16(&mut [0; 2]).to_vec())
                });
                output.push(b'+');
                output.extend(
                    base64(&units.flat_map(u16::to_be_bytes).collect::<Vec<_>>())
                        .into_iter()
                        .take_while(|&digit| digit != b'='),
                );
                output.extend(
                    rest.peek().is_none_or(|&next| next == 0x2d || digit_value(next as u8).is_some()).then_some(b'-'),
                );
            }
        }
    }
    output
}

pub fn decode(bytes: &[u8], mut at: usize, is_final: bool, output: &mut StrBuilder) -> Option<Fault> {
    while let Some(&byte) = bytes.get(at) {
        let start = at;
        at += 1;
        match byte {
            0x80.. => return Some(Fault::invalid(start..at, "unexpected special character")),
            b'+' => {}
            _ => {
                output.push(byte);
                continue;
            }
        }
        let (mut units, mut bits, mut count) = (Vec::new(), 0u32, 0);
        while let Some(value) = bytes.get(at).copied().and_then(digit_value) {
            (bits, count, at) = (bits << 6 | u32::from(value), count + 6, at + 1);
            if count >= 16 {
                count -= 16;
                units.push((bits >> count) as u16);
                bits &= (1 << count) - 1;
            }
        }
        let next = bytes.get(at);
        if next.is_none() && !is_final {
            return Some(Fault::incomplete(start..at, ""));
        }
        // A first half that still waits for its second is kept only if the run ends well.
        let is_clean = count < 6 && bits == 0;
        let is_cut = units
            .pop_if(|last| (0xd800..0xdc00).contains(last) && !(is_clean && next.is_some_and(u8::is_ascii)))
            .is_some();
        char::decode_utf16(units)
            .for_each(|it| output.push(it.map_or_else(|lone| lone.unpaired_surrogate().into(), u32::from)));
        match next {
            None if is_cut || !is_clean => return Some(Fault::invalid(start..at, "unterminated shift sequence")),
            Some(_) if count >= 6 => return Some(Fault::invalid(start..at + 1, "partial character in shift sequence")),
            Some(_) if bits != 0 => {
                return Some(Fault::invalid(start..at + 1, "non-zero padding bits in shift sequence"));
            }
            Some(b'-') if at == start + 1 => output.push('+'),
            Some(_) if at == start + 1 => return Some(Fault::invalid(start..at + 1, "ill-formed sequence")),
            _ => {}
        }
        at += usize::from(next == Some(&b'-'));
    }
    None
}
