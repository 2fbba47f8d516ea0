//! `re.Pattern`.

use std::cell::OnceCell;
use std::ops::Range;

use nilpy_runtime::execution::import_module;
use nilpy_runtime::prelude::*;
use nilpy_runtime::types::mapping_proxy::MappingProxy;
use nilpy_runtime::types::text::Text;

use super::found::Match;
use super::program::Program;
use super::search::{Matches, Search, excerpt, span, subject};

const FLAG_NAMES: [&str; 9] =
    ["TEMPLATE", "IGNORECASE", "LOCALE", "MULTILINE", "DOTALL", "UNICODE", "VERBOSE", "DEBUG", "ASCII"];

#[derive(Trace)]
pub struct Pattern {
    pub source: Value,
    flags: i32,
    code: Vec<u32>,
    /// Made at the first search: the library compiles many patterns that a program never uses.
    program: OnceCell<Box<Program>>,
    pub groups: usize,
    pub numbers: Ref<Dict>,
    pub names: Ref<Tuple>,
}

/// Part of a replacement.
enum Piece {
    Literal(Value),
    Group(usize),
}

/// Builds the result of a substitution. A piece of the wrong type is an error only once the search is over.
struct Output<'a> {
    text: &'a Text<'a>,
    built: StrBuilder,
    count: usize,
    misfit: Option<(usize, Value)>,
}

impl Output<'_> {
    fn copy(&mut self, range: Range<usize>) {
        self.count += usize::from(!range.is_empty());
        self.built.push_all(self.text.read().units().slice(range));
    }

    fn push(&mut self, piece: &Value) -> PyResult<()> {
        match subject(piece).catch::<exceptions::TypeError>()?.filter(|piece| piece.is_str() == self.text.is_str()) {
            Some(piece) => self.built.push_all(piece.read().units()),
            None => drop(self.misfit.get_or_insert_with(|| (self.count, piece.clone()))),
        }
        self.count += 1;
        Ok(())
    }

    fn finish(self) -> PyResult {
        let wanted = if self.text.is_str() { "str instance" } else { "a bytes-like object" };
        match (self.misfit, self.built.as_latin1()) {
            (Some((at, piece)), _) => {
                Err(type_error!("sequence item {at}: expected {wanted}, {} found", piece.type_name()))
            }
            (None, Some(bytes)) if !self.text.is_str() => Ok(bytes.into()),
            (None, _) => Ok(self.built.into()),
        }
    }
}

impl Pattern {
    pub fn new(
        source: Value,
        flags: i32,
        code: Vec<u32>,
        groups: usize,
        numbers: Ref<Dict>,
        names: Ref<Tuple>,
    ) -> PyResult<Self> {
        source.non_none().map(subject).transpose()?;
        if code.last() != Some(&1) {
            return Err(runtime_error!("invalid SRE code"));
        }
        Ok(Self { source, flags, code, program: OnceCell::new(), groups, numbers, names })
    }

    pub fn program(&self) -> &Program {
        self.program.get_or_init(|| Program::new(self.code.clone()).into())
    }
}

/// The library parses a template into its literals, with gaps, and the group for each gap.
fn template(pattern: &Ref<Pattern>, replacement: &Value) -> PyResult<Vec<Piece>> {
    if subject(replacement)?.read().units().iter().all(|unit| unit != '\\'.into()) {
        return Ok(vec![Piece::Literal(replacement.clone())]);
    }
    // What `_subx` gives is a literal, or a function with the parsed template as its default.
    let filter = call_method(&import_module("re")?, name!("_subx"), args![&pattern.as_value(), replacement])?;
    if !is_callable(&filter) {
        return Ok(vec![Piece::Literal(filter)]);
    }
    let parsed = get_item(&get_attr(&filter, name!("__defaults__"))?, &0.into())?;
    let mut pieces: Vec<_> = collect(&get_item(&parsed, &1.into())?)?.into_iter().map(Piece::Literal).collect();
    for gap in collect(&get_item(&parsed, &0.into())?)? {
        pieces[get_item(&gap, &0.into())?.to::<usize>()?] = Piece::Group(get_item(&gap, &1.into())?.to()?);
    }
    Ok(pieces)
}

/// A limit of zero is none.
fn is_under(count: isize, limit: isize) -> bool {
    limit == 0 || count < limit
}

#[class("re.Pattern", generic, weakref)]
impl Pattern {
    fn __repr__(&self) -> PyResult<String> {
        const UNICODE: i32 = 32;
        let is_implied = self.source.is_a::<Str>() && self.flags & (UNICODE | 4 | 256) == UNICODE;
        let flags = self.flags & !if is_implied { UNICODE } else { 0 };
        let named = FLAG_NAMES
            .iter()
            .enumerate()
            .filter(|(bit, _)| flags >> bit & 1 != 0)
            .map(|(_, name)| format!("re.{name}"));
        let flags: Vec<_> = named.chain((flags >> 9 != 0).then(|| format!("{:#x}", flags & !0x1ff))).collect();
        let source = repr(&self.source)?;
        Ok(format!(
            "re.compile({}{}{})",
            source.slice(0..source.len().min(200)),
            if flags.is_empty() { "" } else { ", " },
            flags.join("|")
        ))
    }

    fn __hash__(&self) -> PyResult<i64> {
        Ok(valid_hash(hash(&self.source)? ^ i64::from(self.flags)))
    }

    fn __compare__(&self, other: &Self, op: CompareOp) -> PyResult {
        op.on_equality(|| {
            Ok(self.flags == other.flags && self.code == other.code && equal(&self.source, &other.source)?)
        })
    }

    #[alias("__deepcopy__")]
    fn __copy__(this: Value, _memo: Option<&Value>) -> Value {
        this
    }

    fn r#match(
        this: Ref<Self>,
        #[named] string: &Value,
        #[default(0)] pos: isize,
        #[default(isize::MAX)] endpos: isize,
    ) -> PyResult<Option<Match>> {
        Search::new(this, string, pos, endpos)?.next_match(true, false)
    }

    fn fullmatch(
        this: Ref<Self>,
        #[named] string: &Value,
        #[default(0)] pos: isize,
        #[default(isize::MAX)] endpos: isize,
    ) -> PyResult<Option<Match>> {
        Search::new(this, string, pos, endpos)?.next_match(true, true)
    }

    fn search(
        this: Ref<Self>,
        #[named] string: &Value,
        #[default(0)] pos: isize,
        #[default(isize::MAX)] endpos: isize,
    ) -> PyResult<Option<Match>> {
        Search::new(this, string, pos, endpos)?.next_match(false, false)
    }

    fn scanner(
        this: Ref<Self>,
        #[named] string: &Value,
        #[default(0)] pos: isize,
        #[default(isize::MAX)] endpos: isize,
    ) -> PyResult<Search> {
        Search::new(this, string, pos, endpos)
    }

    fn finditer(
        this: Ref<Self>,
        #[named] string: &Value,
        #[default(0)] pos: isize,
        #[default(isize::MAX)] endpos: isize,
    ) -> PyResult<Ref<Search>> {
        Ok(Ref::new_in(Matches::class(), Search::new(this, string, pos, endpos)?))
    }

    fn findall(
        this: Ref<Self>,
        #[named] string: &Value,
        #[default(0)] pos: isize,
        #[default(isize::MAX)] endpos: isize,
    ) -> PyResult<Ref<List>> {
        let (search, text, all) = (Search::new(this, string, pos, endpos)?, subject(string)?, List::new());
        let group = |pair: &[usize]| excerpt(&text, span(pair).unwrap_or_default());
        let item = |whole, marks: &[usize], _| match marks.len() {
            0 => excerpt(&text, whole),
            2 => group(marks),
            length => Tuple::from_fn(length / 2, |number| group(&marks[2 * number..][..2])).into(),
        };
        while let Some(item) = search.next(false, false, item)? {
            all.push(item);
        }
        Ok(all)
    }

    fn split(this: Ref<Self>, #[named] string: &Value, #[default(0)] maxsplit: isize) -> PyResult<Ref<List>> {
        let (search, text, pieces) = (Search::new(this, string, 0, isize::MAX)?, subject(string)?, List::new());
        let (mut start, mut count) = (0, 0);
        let mut cut = |whole: Range<usize>, marks: &[usize], _| {
            pieces.push(excerpt(&text, std::mem::replace(&mut start, whole.end)..whole.start));
            marks.chunks(2).for_each(|pair| pieces.push(span(pair).map(|range| excerpt(&text, range)).into()));
        };
        while is_under(count, maxsplit) && search.next(false, false, &mut cut)?.is_some() {
            count += 1;
        }
        pieces.push(excerpt(&text, start..search.window.end));
        Ok(pieces)
    }

    fn sub(this: Ref<Self>, #[named] repl: &Value, string: &Value, #[default(0)] count: isize) -> PyResult {
        Ok(Self::subn(this, repl, string, count)?.0)
    }

    fn subn(
        this: Ref<Self>,
        #[named] repl: &Value,
        string: &Value,
        #[default(0)] count: isize,
    ) -> PyResult<(Value, isize)> {
        let pieces = (!is_callable(repl)).then(|| template(&this, repl)).transpose()?;
        let (search, text) = (Search::new(this, string, 0, isize::MAX)?, subject(string)?);
        let (mut output, mut copied, mut done) =
            (Output { text: &text, built: StrBuilder::new(), count: 0, misfit: None }, 0, 0);
        let mut replace = |whole: Range<usize>, marks: &[usize], last_group| {
            output.copy(std::mem::replace(&mut copied, whole.end)..whole.start);
            let Some(pieces) = &pieces else {
                return call1(repl, &search.to_match(whole, marks, last_group).into())?
                    .non_none()
                    .map_or(Ok(()), |piece| output.push(piece));
            };
            for piece in pieces {
                match *piece {
                    Piece::Literal(ref literal) => output.push(literal)?,
                    Piece::Group(0) => output.copy(whole.clone()),
                    Piece::Group(number) => output.copy(span(&marks[2 * number - 2..][..2]).unwrap_or_default()),
                }
            }
            Ok(())
        };
        while is_under(done, count) && search.next(false, false, &mut replace)?.transpose()?.is_some() {
            done += 1;
        }
        if done == 0 {
            return Ok((excerpt(&text, search.window.clone()), 0));
        }
        output.copy(copied..search.window.end);
        Ok((output.finish()?, done))
    }

    #[getter]
    fn pattern(&self) -> &Value {
        &self.source
    }

    #[getter]
    fn flags(&self) -> i32 {
        self.flags
    }

    #[getter]
    fn groups(&self) -> usize {
        self.groups
    }

    #[getter]
    fn groupindex(&self) -> Value {
        if self.numbers.is_empty() { Dict::new().into() } else { MappingProxy((&self.numbers).into()).into() }
    }
}
