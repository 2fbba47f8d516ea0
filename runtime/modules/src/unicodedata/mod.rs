//! `unicodedata`. `scripts/unicode_tables.py` writes the tables. The crates for names and normal forms know a later
//! Unicode, which never changes what an earlier one assigned; so they are asked only about that.

use nilpy_runtime::prelude::*;
use nilpy_runtime::unicode::{self, Table};
use unicode_normalization::UnicodeNormalization;

/// Two letters of category, three of bidirectional class and two of width; then mirroring, combining class, and value.
type Records = Table<17>;

static CURRENT: Records = Table::new(include_bytes!("14.0.0.bin"));
static FOR_IDNA: Records = Table::new(include_bytes!("3.2.0.bin"));
/// A line for each code point that has one.
static DECOMPOSITIONS: &str = include_str!("decompositions.txt");

pub struct Character(u32);

impl FromArg<'_> for Character {
    fn from_arg(value: &Value) -> PyResult<Option<Self>> {
        Ok(value.downcast::<Str>().filter(|text| text.len() == 1).map(|text| Self(text.at(0))))
    }

    fn expected() -> String {
        "a unicode character".into()
    }
}

#[derive(Trace)]
pub struct Database {
    records: &'static Records,
    version: &'static str,
}

fn or_default(found: Option<impl Into<Value>>, default: Option<Value>, complaint: &str) -> PyResult {
    found.map(Into::into).or(default).ok_or_else(|| value_error!("{complaint}"))
}

impl Database {
    fn letters(&self, code_point: u32, range: std::ops::Range<usize>) -> Ref<Str> {
        Str::from_units(self.records.get(code_point)[range].trim_ascii_end())
    }

    fn assigned(&self, code_point: u32) -> Option<char> {
        char::from_u32(code_point).filter(|_| !self.records.get(code_point).starts_with(b"Cn"))
    }
}

#[class("unicodedata.UCD")]
impl Database {
    fn category(&self, chr: Character) -> Ref<Str> {
        self.letters(chr.0, 0..2)
    }

    fn bidirectional(&self, chr: Character) -> Ref<Str> {
        self.letters(chr.0, 2..5)
    }

    fn east_asian_width(&self, chr: Character) -> Ref<Str> {
        self.letters(chr.0, 5..7)
    }

    fn mirrored(&self, chr: Character) -> u8 {
        self.records.get(chr.0)[7]
    }

    fn combining(&self, chr: Character) -> u8 {
        self.records.get(chr.0)[8]
    }

    fn numeric(&self, chr: Character, default: Option<Value>) -> PyResult {
        let value = self.records.get(chr.0).last_chunk().map(|&bytes| f64::from_le_bytes(bytes));
        or_default(value.filter(|value| !value.is_nan()), default, "not a numeric character")
    }

    fn decimal(&self, chr: Character, default: Option<Value>) -> PyResult {
        or_default(self.assigned(chr.0).and(unicode::decimal(chr.0)), default, "not a decimal")
    }

    fn digit(&self, chr: Character, default: Option<Value>) -> PyResult {
        or_default(unicode::digit(chr.0), default, "not a digit")
    }

    fn decomposition(&self, chr: Character) -> &'static str {
        let line = self
            .assigned(chr.0)
            .filter(|&it| !it.nfkd().eq([it]) && !('가'..='힣').contains(&it))
            .and_then(|_| DECOMPOSITIONS.split_once(&format!("\n{:04X};", chr.0)));
        line.and_then(|(_, rest)| rest.lines().next()).unwrap_or_default()
    }

    fn name(&self, chr: Character, default: Option<Value>) -> PyResult {
        or_default(
            self.assigned(chr.0).and_then(unicode_names2::name).map(|name| name.to_string()),
            default,
            "no such name",
        )
    }

    fn lookup(&self, name: &Str) -> PyResult<Ref<Str>> {
        let found = name.as_ascii().and_then(unicode_names2::character).and_then(|found| self.assigned(found.into()));
        found
            .map(|found| Str::from_code_point(found.into()))
            .ok_or_else(|| error!(KeyError, "undefined character name '{name}'"))
    }

    fn normalize(&self, form: &Str, unistr: &Str) -> PyResult<Ref<Str>> {
        let normalise: fn(&str) -> String = match &*form.to_str() {
            "NFC" => |text| text.nfc().collect(),
            "NFD" => |text| text.nfd().collect(),
            "NFKC" => |text| text.nfkc().collect(),
            "NFKD" => |text| text.nfkd().collect(),
            _ => return Err(value_error!("invalid normalization form")),
        };
        if unistr.is_ascii() {
            return Ok(unistr.to_ref());
        }
        let (mut output, mut run) = (StrBuilder::new(), String::new());
        for code_point in unistr.code_points() {
            if let Some(character) = self.assigned(code_point) {
                run.push(character);
            } else {
                output.push_text(&normalise(&std::mem::take(&mut run)));
                output.push(code_point);
            }
        }
        output.push_text(&normalise(&run));
        Ok(output.finish())
    }

    fn is_normalized(&self, form: &Str, unistr: &Str) -> PyResult<bool> {
        Ok(*self.normalize(form, unistr)? == *unistr)
    }

    #[getter]
    fn unidata_version(&self) -> &'static str {
        self.version
    }
}

/// The module's functions are the methods of the current database.
fn define_functions(dict: &Dict) -> PyResult<()> {
    let current = Value::from(Database { records: &CURRENT, version: "14.0.0" });
    dict.define("ucd_3_2_0", Database { records: &FOR_IDNA, version: "3.2.0" });
    let mut members = Database::class().spec().into_iter().flat_map(|spec| spec.builtins());
    members.try_for_each(|member| {
        get_attr(&current, &Str::interned(member.name)).map(|bound| dict.define(member.name, bound))
    })
}

pub struct UnicodeData;

#[module("unicodedata", classes(Database), init = define_functions)]
impl UnicodeData {}
