//! `_sre`: runs the code that the library's `re` compiles a pattern to.

mod characters;
mod engine;
mod found;
mod pattern;
mod program;
mod search;

use nilpy_runtime::prelude::*;

use self::characters::Folding;
use self::pattern::Pattern;
use crate::constants::define_all;

pub struct Sre;

fn define_constants(dict: &Dict) -> PyResult<()> {
    define_all(
        dict,
        &[("MAGIC", 20_220_615), ("CODESIZE", 4), ("MAXREPEAT", u32::MAX.into()), ("MAXGROUPS", (i32::MAX / 2).into())],
    );
    Ok(())
}

fn code_point(character: i32) -> u32 {
    (character as u32).min(char::MAX.into())
}

#[module("_sre", init = define_constants)]
impl Sre {
    fn compile(
        #[named] pattern: Value,
        flags: i32,
        code: &List,
        groups: usize,
        groupindex: Ref<Dict>,
        indexgroup: Ref<Tuple>,
    ) -> PyResult<Pattern> {
        let word = |word: Value| match word.as_i64().map(u32::try_from) {
            Some(Ok(word)) => Ok(word),
            _ if word.is_int() => Err(overflow_error!("regular expression code size limit exceeded")),
            _ => Err(type_error!("an integer is required")),
        };
        Pattern::new(pattern, flags, code.iter().map(word).collect::<PyResult<_>>()?, groups, groupindex, indexgroup)
    }

    fn getcodesize() -> i32 {
        4
    }

    fn ascii_iscased(character: i32) -> bool {
        u8::try_from(character).is_ok_and(|byte| byte.is_ascii_alphabetic())
    }

    fn unicode_iscased(character: i32) -> bool {
        let character = code_point(character);
        Folding::Unicode.lower(character) != character || Folding::Unicode.upper(character) != character
    }

    fn ascii_tolower(character: i32) -> u32 {
        Folding::Ascii.lower(code_point(character))
    }

    fn unicode_tolower(character: i32) -> u32 {
        Folding::Unicode.lower(code_point(character))
    }
}
