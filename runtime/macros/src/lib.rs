//! The attributes that turn Rust functions into Python's. `nilpy_runtime::native` describes their use.

mod class;
mod declaration;
mod entry;
mod module;
mod trace;

use proc_macro::TokenStream;
use quote::quote;
use syn::{ItemImpl, parse_macro_input};

type Expansion = syn::Result<proc_macro2::TokenStream>;

/// Keeps the `impl`, less the attributes that `generate` consumed, and adds what that made.
fn expand(
    options: TokenStream,
    item: TokenStream,
    generate: fn(proc_macro2::TokenStream, &mut ItemImpl) -> Expansion,
) -> TokenStream {
    let mut block = parse_macro_input!(item as ItemImpl);
    let generated = generate(options.into(), &mut block).unwrap_or_else(syn::Error::into_compile_error);
    // Python fixes these functions' names and parameters.
    quote! {
        #[allow(non_snake_case, clippy::too_many_arguments, clippy::wrong_self_convention, clippy::self_named_constructors)]
        #block
        #generated
    }
    .into()
}

#[proc_macro_attribute]
pub fn class(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(options, item, class::class)
}

#[proc_macro_attribute]
pub fn methods(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(options, item, class::methods)
}

#[proc_macro_attribute]
pub fn module(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(options, item, module::module)
}

#[proc_macro_attribute]
pub fn functions(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(options, item, module::functions)
}

/// Traces each field whose type implements `Trace`, and skips the others.
#[proc_macro_derive(Trace)]
pub fn derive_trace(item: TokenStream) -> TokenStream {
    trace::derive(&parse_macro_input!(item)).into()
}
