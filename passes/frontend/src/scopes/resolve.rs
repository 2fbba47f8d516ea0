//! Binds each name to its scope, and decides which comprehensions need no frame.

use smol_str::{SmolStr, format_smolstr};

use super::{Binding, CLASS_CELL, Declaration, ScopeId, ScopeKind, Scopes};
use crate::error::{Fault, Result};
use crate::syntax::walk::ComprehensionKind;

/// A fused generator expression is compiled twice, so nesting them doubles the code each time.
const MAX_FUSED_DEPTH: usize = 3;

pub fn choose_inlined(scopes: &mut Scopes) {
    for id in ids(scopes) {
        let scope = &scopes.all[id];
        let (ScopeKind::Comprehension(kind), Some(parent)) = (scope.kind, scope.parent) else { continue };
        let is_fusible = || {
            let around = scopes.outwards(parent).map(|outer| &scopes.all[outer]);
            let depth = around.filter(|outer| outer.is_inlined && outer.consumer.is_some()).count();
            let consumer = scope.consumer.filter(|_| depth < MAX_FUSED_DEPTH);
            consumer.is_some_and(|it| it.builtin_name().is_none_or(|name| scopes.means_builtin(parent, name)))
        };
        scopes.all[id].is_inlined = !scope.is_coroutine
            && !scope.looks_at_frame
            && scopes.all[parent].kind != ScopeKind::Class
            && (kind != ComprehensionKind::Generator || is_fusible());
    }
}

pub fn resolve(scopes: &mut Scopes) -> Result {
    // Parents come first, so a later capture can turn their `Local` into a `Cell`.
    for id in ids(scopes) {
        scopes.all[id].qualified_name = qualified_name(scopes, id);
        for index in 0..scopes.all[id].symbols.len() {
            scopes.all[id].symbols[index].binding = bind(scopes, id, index)?;
        }
    }
    Ok(())
}

fn ids(scopes: &Scopes) -> Vec<ScopeId> {
    scopes.all.iter().map(|(id, _)| id).collect()
}

fn qualified_name(scopes: &Scopes, id: ScopeId) -> SmolStr {
    let name = &scopes.all[id].name;
    match scopes.all[id].parent.map(|parent| &scopes.all[parent]) {
        Some(parent)
            if parent.kind != ScopeKind::Module && parent.binding(&parent.mangle(name)) != Binding::DeclaredGlobal =>
        {
            let locals = if parent.kind == ScopeKind::Function { ".<locals>" } else { "" };
            format_smolstr!("{}{locals}.{name}", parent.qualified_name)
        }
        _ => name.clone(),
    }
}

fn bind(scopes: &mut Scopes, id: ScopeId, index: usize) -> Result<Binding> {
    let (name, symbol) = scopes.all[id].symbols.get_index(index).expect("the index is in range");
    let (name, declaration) = (name.clone(), symbol.declaration);
    match declaration {
        Some((Declaration::Global, _)) => Ok(Binding::DeclaredGlobal),
        None if symbol.is_bound() => Ok(Binding::Local),
        _ if capture(scopes, id, &name) => Ok(Binding::Free),
        None => Ok(Binding::Global),
        Some((Declaration::Nonlocal, range)) => {
            Err(Fault::new(range, format!("no binding for nonlocal '{name}' found")))
        }
    }
}

/// Looks for the variable in the functions around `user`, and passes it down through the scopes between.
fn capture(scopes: &mut Scopes, user: ScopeId, name: &SmolStr) -> bool {
    let Some(owner) = find_owner(scopes, user, name) else { return false };
    let between: Vec<_> = scopes.outwards(user).take_while(|&scope| scope != owner).collect();
    let crosses_frames = between.iter().any(|&scope| !scopes.all[scope].is_inlined);
    for scope in between {
        scopes.all[scope].captures.insert(name.clone());
    }
    let owner = &mut scopes.all[owner];
    if owner.kind == ScopeKind::Class {
        owner.has_class_cell = true;
    } else if crosses_frames {
        owner.symbols[name].binding = Binding::Cell;
    }
    true
}

fn find_owner(scopes: &Scopes, user: ScopeId, name: &str) -> Option<ScopeId> {
    for id in scopes.outwards(user).skip(1) {
        let scope = &scopes.all[id];
        match scope.binding(name) {
            _ if scope.kind == ScopeKind::Class && name == CLASS_CELL => return Some(id),
            _ if !scope.is_function_like() => {}
            Binding::Local | Binding::Cell => return Some(id),
            Binding::DeclaredGlobal => return None,
            Binding::Free | Binding::Global => {}
        }
    }
    None
}
