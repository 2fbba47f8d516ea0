//! The handlers for locals, cells, globals and names.

use nilpy_ir::core::LocalKind;

use crate::core::VariableCell;
use crate::exceptions::KeyError;
use crate::execution::site::{Operand, Register, Site, data};
use crate::execution::{Frame, operations};
use crate::prelude::*;

#[inline(always)]
pub fn move_value(frame: &Frame, site: &Site) {
    frame.put(site, frame.take(site.operands[0]));
}

#[inline(always)]
pub fn clear(frame: &Frame, site: &Site) {
    data!(site, Register(register));
    frame.at(*register).set(None);
}

#[inline(always)]
pub fn check_bound(frame: &Frame, site: &Site) -> PyResult<()> {
    data!(site, Register(local));
    if frame.at(*local).is_set() { Ok(()) } else { Err(unbound(frame, *local)) }
}

#[cold]
fn unbound(frame: &Frame, register: Register) -> Raised {
    let local = &frame.routine.code.outline.locals[register.index()];
    let in_inlined_scope = frame.routine.details(frame.point()).location.scope.is_some();
    let name = &local.name;
    if local.kind == LocalKind::Captured || in_inlined_scope && local.kind != LocalKind::Inlined {
        let message =
            format!("cannot access free variable '{name}' where it is not associated with a value in enclosing scope");
        return operations::name_error(message, &Str::interned(name));
    }
    error!(UnboundLocalError, "cannot access local variable '{name}' where it is not associated with a value")
}

#[inline(always)]
pub fn load_global(frame: &Frame, site: &Site) -> PyResult<()> {
    data!(site, Global { name, slot, builtin });
    let value = match slot.get().or_else(|| builtin.get()?.get()) {
        Some(value) => value,
        None => {
            builtin.set(frame.routine.builtins.slot_if_set(name));
            load_builtin(frame, name)?
        }
    };
    frame.put(site, value);
    Ok(())
}

#[inline(always)]
pub fn store_global(frame: &Frame, site: &Site) {
    data!(site, Global { name, slot, .. });
    let value = frame.take(site.operands[0]);
    if slot.tag() == Tag::Unset {
        frame.routine.globals.set_str(name, value);
    } else {
        slot.replace(Some(value));
    }
}

#[inline(always)]
pub fn delete_global(frame: &Frame, site: &Site) -> PyResult<()> {
    data!(site, Name(name));
    frame.routine.globals.remove_str(name).map(drop).ok_or_else(|| operations::undefined_name(name))
}

fn look_up(namespace: &Value, name: &Str) -> PyResult<Option<Value>> {
    match namespace.exact::<Dict>() {
        Some(dict) => Ok(dict.get_str(name)),
        None => get_item(namespace, &name.as_value()).catch::<KeyError>(),
    }
}

#[inline(always)]
pub fn load_name(frame: &Frame, site: &Site) -> PyResult<()> {
    data!(site, Name(name));
    let value = look_up(&frame.namespace(), name)?.or_else(|| frame.routine.globals.get_str(name));
    frame.put(site, value.map_or_else(|| load_builtin(frame, name), Ok)?);
    Ok(())
}

fn load_builtin(frame: &Frame, name: &Str) -> PyResult {
    let builtins = frame.routine.builtins.as_value();
    look_up(frame.routine.builtins_mapping.as_ref().unwrap_or(&builtins), name)?
        .ok_or_else(|| operations::undefined_name(name))
}

#[inline(always)]
pub fn store_name(frame: &Frame, site: &Site) -> PyResult<()> {
    data!(site, Name(name));
    set_item(&frame.namespace(), &name.as_value(), frame.take(site.operands[0]))
}

#[inline(always)]
pub fn delete_name(frame: &Frame, site: &Site) -> PyResult<()> {
    data!(site, Name(name));
    delete_item(&frame.namespace(), &name.as_value()).map_err(|Raised| {
        exceptions::take_exception();
        operations::undefined_name(name)
    })
}

#[inline(always)]
pub fn load_name_or_cell(frame: &Frame, site: &Site) -> PyResult<()> {
    let register = site.operands[0].register().expect("a cell is in a register");
    let name = Str::interned(&frame.routine.code.outline.locals[register.index()].name);
    let value = look_up(&frame.namespace(), &name)?.or_else(|| cell(frame, register).content.get());
    frame.put(site, value.ok_or_else(|| unbound(frame, register))?);
    Ok(())
}

#[inline(always)]
pub fn set_up_annotations(frame: &Frame, _: &Site) -> PyResult<()> {
    let (namespace, name) = (frame.namespace(), name!("__annotations__"));
    match look_up(&namespace, name)? {
        Some(_) => Ok(()),
        None => set_item(&namespace, &name.as_value(), Dict::new().into()),
    }
}

#[inline(always)]
pub fn import_star(frame: &Frame, site: &Site) -> PyResult<()> {
    crate::execution::import::import_star(frame.operand(site, 0), &frame.namespace())
}

#[inline(always)]
fn cell(frame: &Frame, register: Register) -> &VariableCell {
    frame.get(Operand::borrowing(register)).exact().expect("the register holds a cell")
}

#[inline(always)]
pub fn make_cell(frame: &Frame, site: &Site) {
    data!(site, Register(register));
    let register = frame.at(*register);
    register.set(Some(VariableCell::new(register.take()).into()));
}

#[inline(always)]
pub fn load_cell(frame: &Frame, site: &Site) -> PyResult<()> {
    data!(site, Register(register));
    frame.put(site, cell(frame, *register).content.get().ok_or_else(|| unbound(frame, *register))?);
    Ok(())
}

#[inline(always)]
pub fn store_cell(frame: &Frame, site: &Site) {
    data!(site, Register(register));
    cell(frame, *register).content.set(Some(frame.take(site.operands[0])));
}

#[inline(always)]
pub fn delete_cell(frame: &Frame, site: &Site) -> PyResult<()> {
    data!(site, Register(register));
    cell(frame, *register).content.take().map(drop).ok_or_else(|| unbound(frame, *register))
}
