//! `#[module]` and `#[functions]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Expr, Ident, ItemImpl, LitStr, Meta, Token};

use crate::declaration::Declaration;
use crate::{Expansion, entry};

/// `"name", flag, key = value, list(a, b)`
pub struct Options {
    pub name: LitStr,
    pub remaining: Vec<Meta>,
}

impl Parse for Options {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let name = input.parse()?;
        input.parse::<Option<Token![,]>>()?;
        Ok(Self { name, remaining: Punctuated::<Meta, Token![,]>::parse_terminated(input)?.into_iter().collect() })
    }
}

impl Options {
    pub fn take(&mut self, key: &str) -> Option<Meta> {
        self.remaining.iter().position(|option| option.path().is_ident(key)).map(|at| self.remaining.remove(at))
    }

    pub fn value(&mut self, key: &str) -> syn::Result<Option<Expr>> {
        self.take(key).map(|option| Ok(option.require_name_value()?.value.clone())).transpose()
    }

    pub fn list(&mut self, key: &str) -> syn::Result<Option<Vec<Expr>>> {
        let parse =
            |option: Meta| option.require_list()?.parse_args_with(Punctuated::<Expr, Token![,]>::parse_terminated);
        Ok(self.take(key).map(parse).transpose()?.map(Vec::from_iter))
    }

    pub fn finish(self) -> syn::Result<LitStr> {
        self.remaining.first().map_or(Ok(self.name), |option| Err(syn::Error::new_spanned(option, "unknown option")))
    }
}

pub fn optional(value: Option<impl quote::ToTokens>) -> TokenStream {
    value.map_or_else(|| quote!(None), |value| quote!(Some(#value)))
}

fn table(name: &Ident, block: &mut ItemImpl) -> Expansion {
    let declarations = Declaration::all(block, false)?;
    let target = &block.self_ty;
    Ok(entry::table(name, target, &quote!(__native::Owner::Module(<#target>::module_name)), &declarations))
}

pub fn functions(name: TokenStream, block: &mut ItemImpl) -> Expansion {
    table(&syn::parse2(name)?, block)
}

pub fn module(options: TokenStream, block: &mut ItemImpl) -> Expansion {
    let mut options: Options = syn::parse2(options)?;
    let (classes, includes) =
        (options.list("classes")?.unwrap_or_default(), options.list("include")?.unwrap_or_default());
    let (init, name) = (optional(options.value("init")?), options.finish()?);
    let (table, target) = (table(&format_ident!("OWN_FUNCTIONS"), block)?, &block.self_ty);
    let is_optional = std::env::var("CARGO_PKG_NAME").is_ok_and(|package| package == "nilpy-modules");
    let export = if is_optional { quote!(export_optionally) } else { quote!(export) };
    Ok(quote! {
        const _: () = {
            #table
            impl #target {
                pub const DEFINITION: ::nilpy_runtime::native::ModuleDefinition = ::nilpy_runtime::native::ModuleDefinition {
                    name: #name,
                    tables: &[&OWN_FUNCTIONS, #(&#includes),*],
                    classes: &[#(<#classes as ::nilpy_runtime::native::NativeClass>::class),*],
                    init: #init,
                };

                pub fn module_name() -> &'static str {
                    #name
                }
            }
            static DEFINITION: ::nilpy_runtime::native::ModuleDefinition = #target::DEFINITION;
            ::nilpy_abi::#export!(concat!("module ", #name) => &raw const DEFINITION);
        };
    })
}
