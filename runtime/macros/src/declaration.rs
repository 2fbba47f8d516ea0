//! Reads what a Rust function says about its Python signature.

use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{Attribute, Expr, FnArg, Ident, ImplItem, ImplItemFn, ItemImpl, LitStr, Pat, PatType, Type};

const OPERATORS: [&str; 14] = [
    "add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "divmod", "pow", "lshift", "rshift", "and", "or",
    "xor",
];
pub const COMPARISONS: [(&str, &str); 6] = [
    ("lt", "Less"),
    ("le", "LessEqual"),
    ("eq", "Equal"),
    ("ne", "NotEqual"),
    ("gt", "Greater"),
    ("ge", "GreaterEqual"),
];
const OTHER_SLOTS: &str = "repr str hash call getattribute setattr delattr iter next get set delete init del await aiter \
    anext neg pos abs bool invert int float index len getitem setitem delitem contains";

/// Named as in the runtime's `BuiltinKind`, but for `Step`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Function,
    StaticMethod,
    Constant,
    New,
    ClassMethod,
    Method,
    SlotWrapper,
    Getter,
    Setter,
    Step,
}

#[derive(Clone)]
pub enum Parameter {
    /// `&self`
    Content,
    /// The receiver, converted like an argument.
    Receiver,
    Class,
    /// Which comparison.
    Comparison,
    Single(Single),
    Star,
    Everything,
}

#[derive(Clone)]
pub struct Single {
    pub name: String,
    pub passing: Passing,
    pub is_option: bool,
    pub default: Option<Box<Expr>>,
    pub none_is_absent: bool,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Passing {
    Position,
    Either,
    Keyword,
}

#[derive(Clone)]
pub struct Declaration {
    pub function: Ident,
    pub name: String,
    pub kind: Kind,
    pub parameters: Vec<Parameter>,
    pub counted_errors: bool,
    pub exchanges_operands: bool,
    /// The `CompareOp` that it passes.
    pub comparison: Option<&'static str>,
    /// It gives an `Option`, and none means `StopIteration`.
    pub is_step: bool,
}

fn take(attributes: &mut Vec<Attribute>, name: &str) -> Option<Attribute> {
    attributes.iter().position(|attribute| attribute.path().is_ident(name)).map(|at| attributes.remove(at))
}

fn take_text(attributes: &mut Vec<Attribute>, name: &str) -> syn::Result<Option<String>> {
    take(attributes, name).map(|attribute| Ok(attribute.parse_args::<LitStr>()?.value())).transpose()
}

fn stem(name: &str) -> &str {
    name.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or_default()
}

fn is_operator(name: &str) -> bool {
    let stem = stem(name);
    OPERATORS.iter().any(|operator| stem == *operator || stem.strip_prefix(['r', 'i']) == Some(operator))
        || stem == "compare"
        || COMPARISONS.iter().any(|(comparison, _)| stem == *comparison)
}

fn name_of(parameter: &PatType) -> String {
    match &*parameter.pat {
        Pat::Ident(pattern) => {
            let name = pattern.ident.unraw().to_string();
            name.strip_prefix('_').unwrap_or(&name).trim_end_matches('_').into()
        }
        _ => "value".into(),
    }
}

fn is_named(ty: &Type, name: &str) -> bool {
    matches!(ty, Type::Path(path) if path.path.segments.last().is_some_and(|last| last.ident == name))
}

impl Declaration {
    /// One for each Python name that the block's functions have.
    pub fn all(block: &mut ItemImpl, in_class: bool) -> syn::Result<Vec<Self>> {
        let mut all = Vec::new();
        for item in &mut block.items {
            let ImplItem::Fn(function) = item else { continue };
            let declaration = Self::read(function, in_class)?;
            let renamed = |name| Self { name, ..declaration.clone() };
            if declaration.name == "__compare__" {
                all.extend(
                    COMPARISONS.map(|(stem, op)| Self { comparison: Some(op), ..renamed(format!("__{stem}__")) }),
                );
                continue;
            }
            all.push(declaration.clone());
            if take(&mut function.attrs, "reflected").is_some() {
                all.push(Self { exchanges_operands: true, ..renamed(format!("__r{}__", stem(&declaration.name))) });
            }
            while let Some(alias) = take_text(&mut function.attrs, "alias")? {
                all.push(renamed(alias));
            }
        }
        if !all.iter().any(|declaration| declaration.kind == Kind::Step) {
            all.iter_mut().for_each(|declaration| declaration.is_step = declaration.name == "__next__");
        }
        Ok(all)
    }

    fn read(function: &mut ImplItemFn, in_class: bool) -> syn::Result<Self> {
        let attributes = &mut function.attrs;
        let rust_name = function.sig.ident.unraw().to_string();
        let given_name = take_text(attributes, "name")?;
        let name = given_name.as_deref().unwrap_or(rust_name.trim_start_matches("py_"));
        let marked = [
            ("staticmethod", Kind::StaticMethod),
            ("classmethod", Kind::ClassMethod),
            ("constant", Kind::Constant),
            ("getter", Kind::Getter),
            ("setter", Kind::Setter),
            ("step", Kind::Step),
        ];
        let kind = match marked.into_iter().find(|(attribute, _)| take(attributes, attribute).is_some()) {
            Some((_, kind)) => kind,
            None if !in_class => Kind::Function,
            None if name == "__new__" => Kind::New,
            None if is_operator(name) || OTHER_SLOTS.split(' ').any(|slot| slot == stem(name)) => Kind::SlotWrapper,
            None => Kind::Method,
        };
        let name = name.strip_prefix("set_").filter(|_| kind == Kind::Setter).unwrap_or(name).to_owned();
        let counted_errors = take(attributes, "counted_errors").is_some();
        let mut passing = Passing::Position;
        let inputs = function.sig.inputs.iter_mut().enumerate();
        let parameters =
            inputs.map(|(at, input)| read_parameter(input, at == 0, kind, &mut passing)).collect::<syn::Result<_>>()?;
        let function = function.sig.ident.clone();
        Ok(Self {
            function,
            name,
            kind,
            parameters,
            counted_errors,
            exchanges_operands: false,
            comparison: None,
            is_step: kind == Kind::Step,
        })
    }

    pub fn singles(&self) -> impl Iterator<Item = &Single> {
        self.parameters
            .iter()
            .filter_map(|parameter| if let Parameter::Single(single) = parameter { Some(single) } else { None })
    }

    /// Whether an operand of the wrong type gives `NotImplemented`.
    pub fn is_operator(&self) -> bool {
        self.kind == Kind::SlotWrapper && is_operator(&self.name)
    }

    pub fn has_receiver(&self) -> bool {
        !matches!(self.kind, Kind::Function | Kind::StaticMethod | Kind::Constant)
    }
}

fn read_parameter(input: &mut FnArg, is_first: bool, kind: Kind, passing: &mut Passing) -> syn::Result<Parameter> {
    let input = match input {
        FnArg::Typed(input) => input,
        FnArg::Receiver(receiver) if receiver.reference.is_some() => return Ok(Parameter::Content),
        FnArg::Receiver(_) => return Ok(Parameter::Receiver),
    };
    let name = name_of(input);
    let on_instance = matches!(kind, Kind::Method | Kind::SlotWrapper | Kind::Getter | Kind::Setter | Kind::Step);
    if take(&mut input.attrs, "named").is_some() {
        *passing = Passing::Either;
    }
    if take(&mut input.attrs, "keyword").is_some() {
        *passing = Passing::Keyword;
    }
    Ok(match &*input.ty {
        _ if on_instance && (is_first || name == "this") => Parameter::Receiver,
        _ if is_first && matches!(kind, Kind::New | Kind::ClassMethod) && name == "cls" => Parameter::Class,
        ty if is_named(ty, "CompareOp") => Parameter::Comparison,
        ty if is_named(ty, "Args") => Parameter::Everything,
        Type::Reference(to) if to.elem.to_token_stream().to_string() == "[Value]" => Parameter::Star,
        ty => Parameter::Single(Single {
            name,
            passing: *passing,
            is_option: is_named(ty, "Option"),
            default: take(&mut input.attrs, "default").map(|attribute| attribute.parse_args()).transpose()?,
            none_is_absent: take(&mut input.attrs, "none").is_some(),
        }),
    })
}

impl Single {
    pub fn is_required(&self) -> bool {
        !self.is_option && self.default.is_none()
    }
}
