//! Expressions. A product or a left shift has one small operand, so that no number grows without bound.

use proptest::prelude::*;

use super::{Text, one_of};

pub fn attribute() -> Text {
    one_of(&["a", "b", "c"])
}

pub fn class() -> Text {
    one_of(&["C0", "C1", "C2", "derive(C1)", "type(o)", "classes[i % 3]", "registry['y']", "o.__class__"])
}

pub fn object() -> Text {
    one_of(&["o", "o", "objects[0]", "objects[i % 3]", "objects[-1]"])
}

pub fn constant() -> Text {
    #[rustfmt::skip]
    const EDGES: &[&str] = &[
        "2**31", "2**32 - 1", "2**53 + 1", "2**62", "2**63 - 1", "2**63", "-2**63", "-2**63 + 1", "2**64 - 1", "2**64",
        "6364136223846793005", "1000000007", "2**61 - 1", "-2**64",
    ];
    prop_oneof![
        12 => one_of(&["1", "0", "2", "3", "7", "-1", "-5", "10", "64", "255"]),
        5 => one_of(EDGES).prop_map(|edge| format!("({edge})")),
        2 => one_of(&["0.5", "-2.0", "0.0", "1e18"]),
        1 => one_of(&["True", "False"]),
    ]
    .boxed()
}

/// Arithmetic, comparisons and built-ins over `leaf`.
pub fn arithmetic(leaf: Text) -> Text {
    leaf.prop_recursive(3, 8, 2, |inner| {
        let pair = |operators| (inner.clone(), one_of(operators), inner.clone()).prop_map(|(a, op, b)| format!("({a} {op} {b})"));
        let by = |operators, right: Text| (inner.clone(), one_of(operators), right).prop_map(|(a, op, b)| format!("({a} {op} {b})"));
        let small = prop_oneof![one_of(&["1", "7", "32", "63", "64"]), inner.clone().prop_map(|count| format!("({count} % 70)"))];
        prop_oneof![
            6 => pair(&["+", "-", "+", "&", "|", "^"]),
            2 => pair(&["//", "%", "/", "<", "==", ">=", "and", "or"]),
            5 => by(&["*", "*", "%", "//", "&"], constant()),
            2 => by(&["<<", ">>", "*"], small.boxed()),
            1 => (one_of(&["-", "~", "abs", "int", "not ", "float"]), inner.clone()).prop_map(|(op, a)| format!("({op}({a}))")),
            1 => (one_of(&["min", "max"]), inner.clone(), inner.clone()).prop_map(|(op, a, b)| format!("{op}({a}, {b})")),
            1 => (inner.clone(), inner.clone(), inner).prop_map(|(a, test, b)| format!("({a} if {test} else {b})")),
        ]
    })
    .boxed()
}

fn simple() -> Text {
    prop_oneof![3 => one_of(&["x", "y", "i", "j", "g"]), 2 => constant()].boxed()
}

/// Mostly right for a function with one required parameter, and sometimes wrong for any.
pub fn arguments() -> Text {
    #[rustfmt::skip]
    const FORMS: &[&str] = &[
        "#", "#", "#", "#", "#, #", "#, #", "#, q=#", "p=#", "#, k=#", "#, #, #", "q=#, p=#", "", "#, p=#", "#, z=#",
        "*[#, #]", "#, **{'q': #}",
    ];
    let fill =
        |(form, values): (String, [String; 3])| values.iter().fold(form, |form, value| form.replacen('#', value, 1));
    (one_of(FORMS), [simple(), simple(), simple()]).prop_map(fill).boxed()
}

/// An expression in the body of a block.
pub fn expression() -> Text {
    let callee = one_of(&["f0", "f1", "f2", "f", "functions[i]", "functions[-1]", "o.m", "objects[j].m", "adder(x)"]);
    #[rustfmt::skip]
    const OTHERS: &[&str] = &[
        "xs[j]", "xs[-1]", "len(xs)", "o.p", "(o + x).a", "(x, y)[j % 2]", "sum(v for v in xs)", "sum(walk(xs))",
        "isinstance(o, C1)", "divmod(x, 7)[1]", "(x in xs)", "len([v for v in xs if v])", "(o == objects[0])",
    ];
    let leaf = prop_oneof![
        10 => simple(),
        4 => (object(), attribute()).prop_map(|(object, name)| format!("{object}.{name}")),
        1 => (class(), attribute()).prop_map(|(class, name)| format!("{class}.{name}")),
        3 => (callee, arguments()).prop_map(|(callee, arguments)| format!("{callee}({arguments})")),
        1 => (class(), arguments(), attribute()).prop_map(|(class, arguments, name)| format!("{class}({arguments}).{name}")),
        2 => one_of(OTHERS),
    ];
    arithmetic(leaf.boxed())
}
