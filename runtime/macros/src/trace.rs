//! `#[derive(Trace)]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Data, DeriveInput};

pub fn derive(input: &DeriveInput) -> TokenStream {
    let variants: Vec<_> = match &input.data {
        Data::Struct(data) => vec![(quote!(Self), &data.fields)],
        Data::Enum(data) => {
            data.variants.iter().map(|syn::Variant { ident, fields, .. }| (quote!(Self::#ident), fields)).collect()
        }
        Data::Union(_) => return quote!(compile_error!("a union cannot be traced");),
    };
    let for_each_field = |call: TokenStream| {
        let arms = variants.iter().map(|(path, fields)| {
            let members = fields.members();
            let names: Vec<_> = (0..fields.len()).map(|index| format_ident!("field{index}")).collect();
            quote!(#path { #(#members: #names),* } => { #(::nilpy_runtime::core::Probe(#names).#call;)* })
        });
        quote! {
            use ::nilpy_runtime::core::{TraceField as _, TraceNothing as _};
            match self { #(#arms)* }
        }
    };
    let (name, trace, unlink) =
        (&input.ident, for_each_field(quote!(trace_field(visitor))), for_each_field(quote!(unlink_field(removed))));
    quote! {
        #[automatically_derived]
        impl ::nilpy_runtime::core::Trace for #name {
            fn trace(&self, visitor: &mut ::nilpy_runtime::core::Visitor) { #trace }
            fn unlink(&self, removed: &mut Vec<::nilpy_runtime::core::Value>) { #unlink }
            fn unlink_mut(&mut self, removed: &mut Vec<::nilpy_runtime::core::Value>) { #unlink }
        }
    }
}
