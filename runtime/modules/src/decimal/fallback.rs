//! The rarer operations, done by `_pydecimal` on copies of the operands and the context.

use nilpy_runtime::execution::import_module;
use nilpy_runtime::prelude::*;

use super::context::Context;
use super::number::Number;
use super::object::Decimal;
use super::signals::Signals;

/// Calls the method of that name on a context.
pub fn delegate(context: &Context, method: &str, operands: &[&Number]) -> PyResult {
    let (module, settings) = (import_module("_pydecimal")?, context.calculator());
    let (least, greatest, none) = (settings.least_exponent, settings.greatest_exponent, || Value::from(List::new()));
    let arguments = [
        settings.precision.into(),
        settings.rounding.name().into(),
        least.into(),
        greatest.into(),
        1.into(),
        i32::from(settings.clamps).into(),
        none(),
        none(),
    ];
    let (twin, class) = (call_method(&module, name!("Context"), &arguments)?, get_attr(&module, name!("Decimal"))?);
    let operands = operands
        .iter()
        .map(|operand| call1(&class, &operand.text(false, true).into()))
        .collect::<PyResult<Vec<_>>>()?;
    let result = call_method(&twin, &Str::new(method), &operands)?;
    let (flags, mut signals) = (get_attr(&twin, name!("flags"))?, Signals::empty());
    for (name, signal) in Signals::every().iter_names() {
        signals.set(signal, truth(&get_item(&flags, &get_attr(&module, &Str::new(name))?)?)?);
    }
    context.signal(signals)?;
    Ok(if result.class().as_value().is(&class) {
        Number::parse(&to_str(&result)?.to_str()).map(Decimal).into()
    } else {
        result
    })
}
