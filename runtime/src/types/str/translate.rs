//! `str.translate` and `str.maketrans`.

use crate::exceptions::LookupError;
use crate::prelude::*;

/// What a table maps a code point to, which is itself if the table lacks it.
fn translation(table: &Value, code_point: u32) -> PyResult {
    let key = Value::from(code_point);
    let found = match table.exact::<Dict>() {
        Some(dict) => dict.get(&key)?,
        None => get_item(table, &key).catch::<LookupError>()?,
    };
    match found.unwrap_or(key) {
        found if found.is_none() || found.is_a::<Str>() || matches!(found.as_i64(), Some(0..0x11_0000)) => Ok(found),
        found if found.is_int() => Err(value_error!("character mapping must be in range(0x110000)")),
        _ => Err(type_error!("character mapping must return integer, None or str")),
    }
}

#[methods(METHODS)]
impl Str {
    fn translate(&self, table: &Value) -> PyResult<StrBuilder> {
        // As in CPython, the table is asked only once about each character of ASCII text.
        let mut known = [None::<u8>; 128];
        let mut output = StrBuilder::with_capacity(self.len());
        for code_point in self.code_points() {
            let known = known.get_mut(code_point as usize).filter(|_| self.is_ascii());
            if let Some(&mut Some(mapped)) = known {
                output.push(mapped);
                continue;
            }
            let mapped = translation(table, code_point)?;
            if let Some(number) = mapped.as_i64() {
                known.into_iter().for_each(|known| *known = number.try_into().ok());
                output.push(number as u32);
            } else if let Some(string) = mapped.downcast() {
                output.push_str(string);
            }
        }
        Ok(output)
    }

    #[staticmethod]
    fn maketrans(x: &Value, y: Option<&Self>, z: Option<&Self>) -> PyResult<Ref<Dict>> {
        let table = Dict::new();
        let Some(to) = y else {
            let given = x
                .exact::<Dict>()
                .ok_or_else(|| type_error!("if you give only one argument to maketrans it must be a dict"))?;
            for (key, value) in given.iter() {
                match key.downcast::<Self>() {
                    Some(key) if key.len() == 1 => table.set(&key.at(0).into(), value)?,
                    Some(_) => return Err(value_error!("string keys in translate table must be of length 1")),
                    None if key.is_int() => table.set(&key, value)?,
                    None => return Err(type_error!("keys in translate table must be strings or integers")),
                }
            }
            return Ok(table);
        };
        let from = x
            .downcast::<Self>()
            .ok_or_else(|| type_error!("first maketrans argument must be a string if there is a second argument"))?;
        if from.len() != to.len() {
            return Err(value_error!("the first two maketrans arguments must have equal length"));
        }
        let removed = z.into_iter().flat_map(Self::code_points).map(|code_point| (code_point, None));
        for (key, value) in from.code_points().zip(to.code_points().map(Some)).chain(removed) {
            table.set(&key.into(), value.into())?;
        }
        Ok(table)
    }
}
