//! The method resolution order.

use super::layout::check_layout_includes;
use crate::prelude::*;

/// The C3 merge of the bases' orders and of the bases themselves.
pub(super) fn linearize(class: &Class) -> PyResult<Vec<Value>> {
    let bases = class.bases();
    let mut orders = Vec::new();
    for (at, base) in bases.iter().enumerate() {
        let base_class: &Class = base.to()?;
        if base_class.mro().is_empty() {
            return Err(type_error!("Cannot extend an incomplete type '{}'", base_class.full_name()));
        }
        if bases[..at].iter().any(|earlier| earlier.is(base)) {
            return Err(type_error!("duplicate base class {}", base_class.name()));
        }
        orders.push(base_class.mro());
    }
    orders.push(bases);
    let mut pending: Vec<&[Value]> = orders.iter().map(|order| &order[..]).filter(|order| !order.is_empty()).collect();
    let mut merged = vec![class.into()];
    while !pending.is_empty() {
        let is_free = |head: &&Value| !pending.iter().any(|order| order[1..].iter().any(|later| later.is(head)));
        let Some(next) = pending.iter().map(|order| &order[0]).find(is_free) else {
            return Err(inconsistent(&pending));
        };
        merged.push(next.clone());
        pending.retain_mut(|order| {
            *order = &order[usize::from(order[0].is(next))..];
            !order.is_empty()
        });
    }
    Ok(merged)
}

fn inconsistent(pending: &[&[Value]]) -> Raised {
    let is_new = |&(at, order): &(usize, &&[Value])| !pending[..at].iter().any(|earlier| earlier[0].is(&order[0]));
    let heads = pending.iter().enumerate().filter(is_new).filter_map(|(_, order)| order[0].exact::<Class>());
    let names: Vec<_> = heads.map(|class| class.name().to_string()).collect();
    type_error!("Cannot create a consistent method resolution\norder (MRO) for bases {}", names.join(", "))
}

/// Gives a class the MRO that its metaclass computes.
pub(super) fn update_mro(class: &Class) -> PyResult<()> {
    let mro = match class.metaclass().lookup(name!("mro")).filter(|method| method.as_builtin().is_none()) {
        None => Tuple::from_vec(linearize(class)?),
        Some(method) => {
            let mro = to_tuple(&call_unbound(&method, &class.as_value(), Args::default())?)?;
            if mro.is_empty() {
                return Err(type_error!("type MRO must not be empty"));
            }
            for entry in mro.iter() {
                let ancestor =
                    entry.exact().ok_or_else(|| type_error!("mro() returned a non-class ('{}')", entry.type_name()))?;
                check_layout_includes(class, ancestor)?;
                // Caches must hear of a change to any class that lookups pass through.
                if !ancestor.is(class)
                    && !class.bases().iter().filter_map(Value::exact::<Class>).any(|base| base.is_subclass(ancestor))
                {
                    ancestor.body().dependents.borrow_mut().push(crate::core::Weak::new(&class.as_value()));
                }
            }
            mro
        }
    };
    class.body().mro.set(mro);
    class.invalidate();
    Ok(())
}

/// The same for a class and its descendants. `earlier` gets the MROs that were replaced.
pub(super) fn update_descendants(class: &Class, earlier: &mut Vec<(Ref<Class>, Ref<Tuple>)>) -> PyResult<()> {
    earlier.push((class.to_ref(), class.mro()));
    update_mro(class)?;
    class.subclasses().iter().try_for_each(|subclass| update_descendants(subclass, earlier))
}
