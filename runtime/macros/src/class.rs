//! `#[class]` and `#[methods]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{ItemImpl, Meta, Type, parse_quote};

use crate::declaration::Declaration;
use crate::module::{Options, optional};
use crate::{Expansion, entry};

const FLAGS: [&str; 10] = [
    "subclassable",
    "weakref",
    "unhashable",
    "generic",
    "concat",
    "sequence",
    "mapping",
    "match_self",
    "exception",
    "frozen",
];

fn owner(target: &Type) -> TokenStream {
    quote!(__native::Owner::Class(<#target as __native::NativeClass>::class))
}

pub fn methods(name: TokenStream, block: &mut ItemImpl) -> Expansion {
    let declarations = Declaration::all(block, true)?;
    Ok(entry::table(&syn::parse2(name)?, &block.self_ty, &owner(&block.self_ty), &declarations))
}

fn defines(block: &ItemImpl, name: &str) -> bool {
    block.items.iter().any(|item| matches!(item, syn::ImplItem::Fn(function) if function.sig.ident == name))
}

pub fn class(options: TokenStream, block: &mut ItemImpl) -> Expansion {
    if defines(block, "__next__") && !defines(block, "__iter__") {
        block.items.push(parse_quote!(
            fn __iter__(this: ::nilpy_runtime::core::Value) -> ::nilpy_runtime::core::Value {
                this
            }
        ));
    }
    let declarations = Declaration::all(block, true)?;
    let target = &*block.self_ty;
    let table = entry::table(&format_ident!("OWN_METHODS"), target, &owner(target), &declarations);
    let step =
        optional(declarations.iter().find(|declaration| declaration.is_step).map(|step| entry::step(step, target)));

    let mut options: Options = syn::parse2(options)?;
    let mut flags: Vec<_> = FLAGS.into_iter().filter(|flag| options.take(flag).is_some()).collect();
    let class_of = |base| quote!(<#base as __native::NativeClass>::class);
    let (base, mixin) =
        (optional(options.value("base")?.map(class_of)), optional(options.value("mixin")?.map(class_of)));
    let includes = options.list("include")?.unwrap_or_default();
    let implied_finalizer = defines(block, "__del__").then(|| parse_quote!(::nilpy_runtime::protocols::call_finalizer));
    let finalize = optional(options.value("finalize")?.or(implied_finalizer));
    let shared = options.value("shares")?;
    let content = shared.as_ref().map_or_else(|| quote!(#target), |shared| quote!(#shared));
    let dict = options.take("dict").inspect(|_| flags.push("dict"));
    let dict = optional(dict.as_ref().and_then(|dict| Meta::require_name_value(dict).ok()).map(|dict| {
        let field = &dict.value;
        quote!(|object| object.downcast::<#content>().map(|content| &content.#field))
    }));
    let members = options.list("members")?;
    if members.is_none() {
        flags.push("stored");
    }
    let (payload_items, payload) = match shared {
        Some(shared) => (quote!(), quote!(Some(<#shared>::PAYLOAD_TABLE.erased()))),
        None => payload(&mut options, target, members.is_some())?,
    };
    let (name, members) = (options.finish()?, members.unwrap_or_default());
    let flags = flags.iter().map(|flag| format_ident!("{}", flag.to_uppercase()));
    Ok(quote! {
        const _: () = {
            use ::nilpy_runtime::{core as __core, native as __native};
            #table
            #payload_items
            const SPEC: __native::ClassSpec = __native::ClassSpec {
                name: #name,
                base: #base,
                mixin: #mixin,
                flags: __core::ClassFlags::empty()#(.union(__core::ClassFlags::#flags))*,
                tables: &[&OWN_METHODS, #(&#includes),*],
                members: &[#(#members),*],
                step: #step,
                finalize: #finalize,
                dict: #dict,
            };
            static CLASS: __core::Class = __core::Class::native(&SPEC, #payload);
            impl __native::NativeClass for #target {
                #[inline(always)]
                fn class() -> &'static __core::Class { &CLASS }
            }
        };
    })
}

/// The items that make the struct an object's content, and the table that its class keeps.
fn payload(options: &mut Options, target: &Type, has_members: bool) -> syn::Result<(TokenStream, TokenStream)> {
    if options.take("builtin").is_some() || has_members {
        return Ok((quote!(), quote!(None)));
    }
    let tag = options
        .value("tag")?
        .map(|tag| quote!(const TAG: ::nilpy_runtime::prelude::Tag = ::nilpy_runtime::prelude::Tag::#tag;));
    let items = quote! {
        static PAYLOAD: __core::TypedTable<#target> = __core::TypedTable::new();
        impl #target {
            #[doc(hidden)]
            pub const PAYLOAD_TABLE: &'static __core::TypedTable<Self> = &PAYLOAD;
        }
        impl __core::Payload for #target {
            #tag
            #[inline(always)]
            fn table() -> &'static __core::TypedTable<Self> { &PAYLOAD }
        }
    };
    Ok((items, quote!(Some(PAYLOAD.erased()))))
}
