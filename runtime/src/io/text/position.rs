//! A position in a text file: where the decoder holds no bytes, and how to decode on from there.

use dashu_int::IBig;

use super::Wrapper;
use super::codec::Codec;
use crate::prelude::*;
use crate::types::int;

/// Packed into one integer, which is just the offset if the rest is zero.
#[derive(Clone, Copy, Default, PartialEq)]
struct Cookie {
    offset: u64,
    flags: u32,
    bytes_to_feed: u32,
    characters_to_skip: u32,
    needs_end: bool,
}

impl Cookie {
    fn pack(self) -> Value {
        let words = [self.flags, self.bytes_to_feed, self.characters_to_skip, self.needs_end.into()];
        (words.into_iter().rfold(IBig::ZERO, |high, word| (high << 32) + word) << 64 | IBig::from(self.offset)).into()
    }

    fn unpack(cookie: &Value) -> PyResult<Self> {
        let mut bytes = [0; 24];
        int::to_bytes(&index(cookie)?, &mut bytes, true, false)?;
        let word = |at: usize| u32::from_le_bytes(bytes.as_chunks().0[at]);
        let offset = u64::from_le_bytes(bytes.as_chunks().0[0]);
        Ok(Self {
            offset,
            flags: word(2),
            bytes_to_feed: word(3),
            characters_to_skip: word(4),
            needs_end: word(5) != 0,
        })
    }

    fn restore(self, codec: &Codec) -> PyResult<()> {
        if self.offset == 0 && self.flags == 0 {
            codec.reset_decoder()
        } else {
            codec.set_state(Vec::new(), self.flags.into())
        }
    }

    /// Decodes `input`, in ever smaller steps, to move the offset as far as it can go.
    fn advance(mut self, codec: &Codec, mut input: &[u8]) -> PyResult<Self> {
        let mut step = input.len().min(self.characters_to_skip as usize);
        while step > 0 {
            self.restore(codec)?;
            let (count, (held, flags)) = (codec.decode(&input[..step], false)?.len() as u32, codec.state()?);
            if count <= self.characters_to_skip && held.len() < step {
                let taken = step - held.len();
                (self.offset, self.flags, self.characters_to_skip) =
                    (self.offset + taken as u64, flags as u32, self.characters_to_skip - count);
                input = &input[taken..];
                step = input.len().min(self.characters_to_skip as usize);
            } else {
                step /= 2;
            }
        }
        self.restore(codec)?;
        let mut count = 0;
        while count < self.characters_to_skip && !self.needs_end {
            let next = input.get(self.bytes_to_feed as usize..=self.bytes_to_feed as usize);
            (self.needs_end, self.bytes_to_feed) = (next.is_none(), self.bytes_to_feed + u32::from(next.is_some()));
            count += codec.decode(next.unwrap_or_default(), self.needs_end)?.len() as u32;
        }
        match codec.state()? {
            _ if count < self.characters_to_skip => Err(error!(OSError, "can't reconstruct logical file position")),
            (held, flags) if held.is_empty() && count == self.characters_to_skip && count > 0 && !self.needs_end => {
                Ok(Self { offset: self.offset + u64::from(self.bytes_to_feed), flags: flags as u32, ..Self::default() })
            }
            _ => Ok(self),
        }
    }
}

impl Wrapper {
    pub(super) fn position(&self) -> PyResult {
        let (end, codec) = (call_method(&self.attached()?, name!("tell"), &[])?, self.codec()?);
        let Some((flags, input)) = self.snapshot.borrow().clone() else { return Ok(end) };
        let offset = (end.to::<i64>()? - input.len() as i64) as u64;
        let start =
            Cookie { offset, flags: flags as u32, characters_to_skip: self.consumed.get() as u32, ..Cookie::default() };
        let ((held, flags), endings) = (codec.state()?, *codec.endings.borrow());
        let cookie = start.advance(&codec, &input);
        codec.endings.replace(endings);
        crate::io::finally(cookie, || codec.set_state(held, flags)).and(cookie).map(Cookie::pack)
    }

    pub(super) fn move_to(&self, cookie: &Value) -> PyResult<()> {
        let (cookie, buffer, codec) = (Cookie::unpack(cookie)?, self.attached()?, self.codec()?);
        call_method(&buffer, name!("seek"), &[cookie.offset.into()])?;
        self.forget_input();
        cookie.restore(&codec)?;
        let mut input = Vec::new();
        if cookie.characters_to_skip > 0 {
            input = call_method(&buffer, name!("read"), &[cookie.bytes_to_feed.into()])?.to::<&Bytes>()?.to_vec();
            let text = codec.decode(&input, cookie.needs_end)?;
            if text.len() < cookie.characters_to_skip as usize {
                return Err(error!(OSError, "can't restore logical file position"));
            }
            self.decoded.set(Some(text));
            self.consumed.set(cookie.characters_to_skip as usize);
        }
        self.snapshot.replace(Some((cookie.flags.into(), input)));
        codec.place_encoder(cookie.offset == 0 && cookie.flags == 0)
    }
}
