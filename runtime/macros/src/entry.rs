//! Writes a function's static record, and the entry that binds and converts its arguments.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::{Ident, Type};

use crate::declaration::{Declaration, Kind, Parameter, Passing, Single};

/// A static array of records.
pub fn table(name: &Ident, target: &Type, owner: &TokenStream, declarations: &[Declaration]) -> TokenStream {
    let exposed = declarations.iter().filter(|declaration| declaration.kind != Kind::Step);
    let records: Vec<_> =
        exposed.enumerate().map(|(at, declaration)| record(declaration, target, owner, quote!(#name[#at]))).collect();
    let count = records.len();
    quote! {
        #[allow(clippy::all)]
        pub static #name: [::nilpy_runtime::native::Builtin; #count] = {
            use ::nilpy_runtime::{core as __core, native as __native};
            [#(#records),*]
        };
    }
}

fn count(declaration: &Declaration, passing: Passing) -> usize {
    declaration.singles().filter(|single| single.passing <= passing).count()
}

fn rest(declaration: &Declaration) -> &'static str {
    let rest = declaration.parameters.iter().find_map(|parameter| match parameter {
        Parameter::Star => Some("Positional"),
        Parameter::Everything => Some("Everything"),
        _ => None,
    });
    rest.unwrap_or("Nothing")
}

fn record(declaration: &Declaration, target: &Type, owner: &TokenStream, own_place: TokenStream) -> TokenStream {
    let Declaration { name, counted_errors, .. } = declaration;
    let (kind, rest) = (format_ident!("{}", format!("{:?}", declaration.kind)), format_ident!("{}", rest(declaration)));
    let names = declaration.singles().map(|single| single.name.as_str()).collect::<Vec<_>>().join(" ");
    let required: u16 =
        declaration.singles().enumerate().map(|(at, single)| u16::from(single.is_required()) << at).sum();
    let (positional_only, positional) =
        (count(declaration, Passing::Position) as u8, count(declaration, Passing::Either) as u8);
    let (entry, body) = (format_ident!("entry_{}", name), body(declaration, target));
    quote! {{
        #[allow(improper_ctypes_definitions, non_snake_case)]
        extern "C" fn #entry<'a>(__values: __core::ValueSlice<'a>, __names: Option<&'a __core::Tuple>) -> __core::PyResult {
            let (__record, __values) = (&#own_place, __values.get());
            #body
        }
        __native::Builtin {
            entry: #entry,
            name: #name,
            owner: #owner,
            kind: __native::BuiltinKind::#kind,
            parameters: __native::Parameters {
                names: #names,
                required: #required,
                positional_only: #positional_only,
                positional: #positional,
                rest: __native::Rest::#rest,
                counted_errors: #counted_errors,
            },
        }
    }}
}

fn body(declaration: &Declaration, target: &Type) -> TokenStream {
    let takes_content = matches!(declaration.parameters.first(), Some(Parameter::Content));
    let check_receiver = match declaration.kind {
        Kind::New | Kind::ClassMethod => quote!(let __class = __record.subclass(__values)?;),
        _ if takes_content && !declaration.exchanges_operands => quote!(let __content = __record.content(__values)?;),
        _ if declaration.has_receiver() => quote!(__record.receiver(__values)?;),
        _ => quote!(),
    };
    let binding = binding(declaration);
    let (this, exchange) = match declaration.exchanges_operands {
        true => (quote!(__this), quote!(let __this = __bound[0].replace(&__values[0]).unwrap_or(&__values[0]);)),
        false => (quote!(&__values[0]), quote!()),
    };
    let first_extra = usize::from(declaration.has_receiver()) + count(declaration, Passing::Either);
    let extra = quote!(__native::Args::new(__values, __names).skip(#first_extra.min(__values.len() - __names.map_or(0, |names| names.len()))));
    let mut index = 0;
    let arguments = declaration.parameters.iter().map(|parameter| match parameter {
        Parameter::Content if !declaration.exchanges_operands => quote!(__content),
        Parameter::Content | Parameter::Receiver => conversion(declaration, &this, 0),
        Parameter::Class => quote!(__class),
        Parameter::Comparison => {
            let op = format_ident!("{}", declaration.comparison.unwrap_or("Equal"));
            quote!(::nilpy_runtime::prelude::CompareOp::#op)
        }
        Parameter::Star => quote!(#extra.positional()),
        Parameter::Everything => extra.clone(),
        Parameter::Single(single) => {
            index += 1;
            argument(declaration, single, index - 1)
        }
    });
    let function = &declaration.function;
    let call = quote_spanned!(function.span()=> <#target>::#function(#(#arguments),*));
    let result = match (declaration.kind, declaration.parameters.first()) {
        _ if declaration.is_step => {
            quote!(__native::IntoStep::into_step(#call)?.ok_or_else(::nilpy_runtime::exceptions::stop_iteration))
        }
        (Kind::New, first) if !matches!(first, Some(Parameter::Class)) => {
            quote!(Ok(__class.wrap(__native::IntoResult::into_result(#call)?)))
        }
        _ => quote!(__native::IntoResult::into_result(#call)),
    };
    quote!(#check_receiver #binding #exchange #result)
}

/// Fills `__bound`: in line for a plain call, and otherwise through the runtime.
fn binding(declaration: &Declaration) -> TokenStream {
    let first = usize::from(declaration.has_receiver());
    let (total, positional) = (declaration.singles().count(), count(declaration, Passing::Either));
    let least = first + declaration.singles().filter(|single| single.is_required()).count();
    let most = if rest(declaration) == "Nothing" { first + positional } else { usize::MAX };
    let needs_keyword = declaration.singles().skip(positional).any(Single::is_required);
    let places = (0..total).map(|at| if at < positional { quote!(__values.get(#first + #at)) } else { quote!(None) });
    quote! {
        #[allow(unused_mut)]
        let mut __bound: [Option<&__core::Value>; #total] = if !#needs_keyword && __names.is_none() && (#least..=#most).contains(&__values.len()) {
            [#(#places),*]
        } else {
            let mut __bound = [None; #total];
            __record.bind(__values, __names, &mut __bound)?;
            __bound
        };
    }
}

fn conversion(declaration: &Declaration, value: &TokenStream, index: usize) -> TokenStream {
    if !declaration.is_operator() {
        return quote!(__record.convert(#value, #index)?);
    }
    quote!(match __native::FromArg::from_arg(#value)? {
        Some(__operand) => __operand,
        None => return Ok(__core::Value::NOT_IMPLEMENTED),
    })
}

fn argument(declaration: &Declaration, single: &Single, index: usize) -> TokenStream {
    let converted = conversion(declaration, &quote!(__value), index);
    let guard = single.none_is_absent.then(|| quote!(if !__value.is_none()));
    let (present, absent) = match &single.default {
        Some(default) => (converted, quote!(#default)),
        None if single.is_option => (quote!(Some(#converted)), quote!(None)),
        // Binding has made sure that it is there.
        None => (converted, quote!(return Err(__core::Raised))),
    };
    quote!(match __bound[#index] { Some(__value) #guard => #present, _ => #absent })
}

/// The function that steps an iterator directly.
pub fn step(declaration: &Declaration, target: &Type) -> TokenStream {
    let function = &declaration.function;
    let arguments = declaration.parameters.iter().map(|_| quote!(iterator.to()?));
    quote!(|iterator| ::nilpy_runtime::native::IntoStep::into_step(<#target>::#function(#(#arguments),*)))
}
