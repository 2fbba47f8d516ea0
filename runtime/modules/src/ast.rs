//! `_ast`: the classes of syntax trees. The eval library fills them in.

use nilpy_runtime::prelude::*;

/// Each line is an abstract class, whether its nodes have a position, and its kinds with their fields. A `?` marks a
/// field that is `None` unless it is given. With no name before the colon, the kinds derive from `AST` itself.
const GRAMMAR: &str = "\
mod: Module body type_ignores | Interactive body | Expression body | FunctionType argtypes returns
stmt@: FunctionDef name args body decorator_list returns? type_comment? \
    | AsyncFunctionDef name args body decorator_list returns? type_comment? \
    | ClassDef name bases keywords body decorator_list | Return value? | Delete targets \
    | Assign targets value type_comment? | AugAssign target op value | AnnAssign target annotation value? simple \
    | For target iter body orelse type_comment? | AsyncFor target iter body orelse type_comment? \
    | While test body orelse | If test body orelse | With items body type_comment? | AsyncWith items body type_comment? \
    | Match subject cases | Raise exc? cause? | Try body handlers orelse finalbody \
    | TryStar body handlers orelse finalbody | Assert test msg? | Import names | ImportFrom module? names level? \
    | Global names | Nonlocal names | Expr value | Pass | Break | Continue
expr@: BoolOp op values | NamedExpr target value | BinOp left op right | UnaryOp op operand | Lambda args body \
    | IfExp test body orelse | Dict keys values | Set elts | ListComp elt generators | SetComp elt generators \
    | DictComp key value generators | GeneratorExp elt generators | Await value | Yield value? | YieldFrom value \
    | Compare left ops comparators | Call func args keywords | FormattedValue value conversion format_spec? \
    | JoinedStr values | Constant value kind? | Attribute value attr ctx | Subscript value slice ctx | Starred value ctx \
    | Name id ctx | List elts ctx | Tuple elts ctx | Slice lower? upper? step?
expr_context: Load | Store | Del
boolop: And | Or
operator: Add | Sub | Mult | MatMult | Div | Mod | Pow | LShift | RShift | BitOr | BitXor | BitAnd | FloorDiv
unaryop: Invert | Not | UAdd | USub
cmpop: Eq | NotEq | Lt | LtE | Gt | GtE | Is | IsNot | In | NotIn
excepthandler@: ExceptHandler type? name? body
pattern@: MatchValue value | MatchSingleton value | MatchSequence patterns | MatchMapping keys patterns rest? \
    | MatchClass cls patterns kwd_attrs kwd_patterns | MatchStar name? | MatchAs pattern? name? | MatchOr patterns
type_ignore: TypeIgnore lineno tag
: comprehension target iter ifs is_async | withitem context_expr optional_vars? | match_case pattern guard? body \
    | arguments posonlyargs args vararg? kwonlyargs kw_defaults kwarg? defaults
@: arg arg annotation? type_comment? | keyword arg? value | alias name asname?";

const POSITION: &str = "lineno col_offset end_lineno? end_col_offset?";

pub struct Node;

#[class("ast.AST", members(), dict, weakref, subclassable)]
impl Node {
    #[constant]
    #[alias("_attributes")]
    #[alias("__match_args__")]
    fn _fields() -> Ref<Tuple> {
        Tuple::empty()
    }

    fn __init__(this: &Value, args: Args) -> PyResult<()> {
        let fields = collect(&get_attr(&this.class().as_value(), name!("_fields"))?)?;
        let (class, count) = (this.class().name(), fields.len());
        if args.positional().len() > count {
            let plural = if count == 1 { "" } else { "s" };
            return Err(type_error!("{class} constructor takes at most {count} positional argument{plural}"));
        }
        let given = &fields[..args.positional().len()];
        given
            .iter()
            .zip(args.values)
            .try_for_each(|(field, value)| set_attr(this, attribute_name(field)?, value.clone()))?;
        args.keywords().try_for_each(|(name, value)| match given.iter().any(|field| field.downcast() == Some(name)) {
            true => Err(type_error!("{class} got multiple values for argument '{name}'")),
            false => set_attr(this, name, value.clone()),
        })
    }

    fn __reduce__(this: &Value) -> Value {
        tuple![this.class(), Tuple::empty(), instance_dict(this)]
    }
}

pub struct Ast;

#[module("_ast", classes(Node), init = define_classes)]
impl Ast {}

fn define_classes(module: &Dict) -> PyResult<()> {
    let flags = [("PyCF_ONLY_AST", 0x400), ("PyCF_TYPE_COMMENTS", 0x1000), ("PyCF_ALLOW_TOP_LEVEL_AWAIT", 0x2000)];
    crate::constants::define_all(module, &flags);
    for (head, kinds) in GRAMMAR.lines().filter_map(|line| line.split_once(':')) {
        let (name, attributes) = head.strip_suffix('@').map_or((head, ""), |name| (name, POSITION));
        let root = Node::class().into();
        let base = if name.is_empty() { root } else { define_class(module, name, &root, "", attributes)? };
        for kind in kinds.split('|').map(str::trim) {
            let (name, fields) = kind.split_once(' ').unwrap_or((kind, ""));
            define_class(module, name, &base, fields, attributes)?;
        }
    }
    Ok(())
}

fn define_class(module: &Dict, name: &str, base: &Value, fields: &str, attributes: &str) -> PyResult {
    let namespace = Dict::new();
    namespace.define("__module__", "ast");
    for (key, list) in [("_fields", fields), ("__match_args__", fields), ("_attributes", attributes)] {
        namespace.define(
            key,
            list.split_whitespace().map(|it| Str::interned(it.trim_end_matches('?'))).collect::<Ref<Tuple>>(),
        );
        list.split_whitespace()
            .filter_map(|it| it.strip_suffix('?'))
            .for_each(|optional| namespace.define(optional, Value::NONE));
    }
    let class = call(&Class::class().as_value(), &[name.into(), tuple![base.clone()], namespace.into()])?;
    module.define(name, class.clone());
    Ok(class)
}
