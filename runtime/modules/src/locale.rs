//! `_locale`. A static executable has only the C locale, with UTF-8 as its encoding.

use nilpy_runtime::declare_exceptions;
use nilpy_runtime::exceptions::Exception;
use nilpy_runtime::prelude::*;

use crate::constants::{c_constants, define_all};

declare_exceptions! { Exception => LocaleError "locale.Error"; }

/// Stands for a number that the locale does not give.
const CHAR_MAX: i64 = 127;

fn define_constants(dict: &Dict) -> PyResult<()> {
    define_all(dict, c_constants! { LC_CTYPE LC_NUMERIC LC_TIME LC_COLLATE LC_MONETARY LC_MESSAGES LC_ALL });
    dict.define("CHAR_MAX", CHAR_MAX);
    Ok(())
}

/// What the environment chooses for a program that asks for its user's locale.
fn users_locale() -> String {
    ["LC_ALL", "LANG"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()))
        .unwrap_or("C".into())
}

pub struct Locale;

#[module("_locale", classes(LocaleError), init = define_constants)]
impl Locale {
    fn setlocale(category: i32, #[none] locale: Option<&Str>) -> PyResult<String> {
        let usual = if category == libc::LC_CTYPE { "C.UTF-8" } else { "C" };
        let name = locale.map_or(usual.into(), |name| if name.is_empty() { users_locale() } else { name.to_string() });
        match name.as_str() {
            "C" | "POSIX" => Ok("C".into()),
            "C.UTF-8" | "C.utf8" => Ok(name),
            _ => Err(error!(LocaleError, "unsupported locale setting")),
        }
    }

    fn localeconv() -> Ref<Dict> {
        let conventions = Dict::new();
        for name in "int_curr_symbol currency_symbol mon_decimal_point mon_thousands_sep positive_sign negative_sign thousands_sep".split(' ') {
            conventions.define(name, "");
        }
        for name in "int_frac_digits frac_digits p_cs_precedes p_sep_by_space n_cs_precedes n_sep_by_space p_sign_posn n_sign_posn".split(' ') {
            conventions.define(name, CHAR_MAX);
        }
        ["mon_grouping", "grouping"].into_iter().for_each(|name| conventions.define(name, List::new()));
        conventions.define("decimal_point", ".");
        conventions
    }

    fn getencoding() -> &'static str {
        "UTF-8"
    }

    fn strcoll(os1: &Str, os2: &Str) -> i64 {
        os1.cmp(os2) as i64
    }

    fn strxfrm(string: &Str) -> &Str {
        string
    }
}
