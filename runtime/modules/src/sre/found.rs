//! `re.Match`.

use std::ops::Range;

use nilpy_runtime::execution::import_module;
use nilpy_runtime::prelude::*;

use super::pattern::Pattern;
use super::search::{excerpt, span, subject};

#[derive(Trace)]
pub struct Match {
    pub pattern: Ref<Pattern>,
    pub string: Value,
    pub window: Range<usize>,
    /// A start and an end for each group, from 0.
    pub marks: Vec<usize>,
    pub last_group: Option<usize>,
}

impl Match {
    fn number(&self, group: &Value) -> PyResult<usize> {
        let number = if has_index(group) {
            Some(to_clamped(group)?)
        } else {
            self.pattern.numbers.get(group)?.and_then(|it| it.as_i64())
        };
        number
            .map(|number| number as usize)
            .filter(|&number| number <= self.pattern.groups)
            .ok_or_else(|| index_error!("no such group"))
    }

    fn text(&self, number: usize, default: &Value) -> PyResult {
        Ok(match span(&self.marks[2 * number..][..2]) {
            Some(range) => excerpt(&subject(&self.string)?, range),
            None => default.clone(),
        })
    }

    fn ends(&self, number: usize) -> (isize, isize) {
        span(&self.marks[2 * number..][..2]).map_or((-1, -1), |range| (range.start as isize, range.end as isize))
    }
}

#[class("re.Match", generic)]
impl Match {
    fn __repr__(&self) -> PyResult<String> {
        let text = repr(&self.text(0, Value::none())?)?;
        Ok(format!("<re.Match object; span={:?}, match={}>", self.ends(0), text.slice(0..text.len().min(50))))
    }

    fn __getitem__(&self, group: &Value) -> PyResult {
        self.text(self.number(group)?, Value::none())
    }

    #[alias("__deepcopy__")]
    fn __copy__(this: Value, _memo: Option<&Value>) -> Value {
        this
    }

    fn group(&self, groups: &[Value]) -> PyResult {
        match groups {
            [] => self.text(0, Value::none()),
            [group] => self.__getitem__(group),
            _ => groups.iter().map(|group| self.__getitem__(group)).collect::<PyResult<Ref<Tuple>>>().map(Value::from),
        }
    }

    fn groups(
        &self,
        #[named]
        #[default(Value::none())]
        default: &Value,
    ) -> PyResult<Ref<Tuple>> {
        (1..=self.pattern.groups).map(|number| self.text(number, default)).collect()
    }

    fn groupdict(
        &self,
        #[named]
        #[default(Value::none())]
        default: &Value,
    ) -> PyResult<Ref<Dict>> {
        let groups = Dict::new();
        self.pattern
            .numbers
            .iter()
            .try_for_each(|(name, number)| groups.set(&name, self.text(self.number(&number)?, default)?))?;
        Ok(groups)
    }

    fn span(&self, group: Option<&Value>) -> PyResult<(isize, isize)> {
        Ok(self.ends(group.map_or(Ok(0), |group| self.number(group))?))
    }

    fn start(&self, group: Option<&Value>) -> PyResult<isize> {
        Ok(self.span(group)?.0)
    }

    fn end(&self, group: Option<&Value>) -> PyResult<isize> {
        Ok(self.span(group)?.1)
    }

    fn expand(&self, this: &Value, #[named] template: &Value) -> PyResult {
        call_method(&import_module("re")?, name!("_expand"), args![&self.pattern.as_value(), this, template])
    }

    #[getter]
    fn regs(&self) -> Ref<Tuple> {
        (0..=self.pattern.groups).map(|number| self.ends(number)).collect()
    }

    #[getter]
    fn lastindex(&self) -> Option<usize> {
        self.last_group
    }

    #[getter]
    fn lastgroup(&self) -> Option<&Value> {
        self.pattern.names.get(self.last_group?)
    }

    #[getter]
    fn string(&self) -> &Value {
        &self.string
    }

    #[getter]
    fn re(&self) -> &Ref<Pattern> {
        &self.pattern
    }

    #[getter]
    fn pos(&self) -> usize {
        self.window.start
    }

    #[getter]
    fn endpos(&self) -> usize {
        self.window.end
    }
}
