//! Classes and functions.

use proptest::prelude::*;

use super::expressions::{arithmetic, attribute, constant};
use super::{Text, indented, one_of};

/// A parameter list with every kind of parameter and default, and an expression for each that it has beside `p`.
fn parameters() -> impl Strategy<Value = (String, &'static [&'static str])> {
    const FORMS: &[(&str, &[&str])] = &[
        ("p, q=#", &["p", "q"]),
        ("p", &["p"]),
        ("p=#, q=#", &["p", "q"]),
        ("p, q=abs(#)", &["p", "q"]),
        ("p, /, q=#", &["p", "q"]),
        ("p, q=#, *, k=#", &["p", "q", "k"]),
        ("p, *, q=abs(#)", &["p", "q"]),
        ("p, *rest", &["p", "len(rest)", "sum(rest)"]),
        ("p, q=#, **named", &["p", "q", "len(named)"]),
    ];
    (prop::sample::select(FORMS), constant(), constant())
        .prop_map(|((form, names), first, second)| (form.replacen('#', &first, 1).replacen('#', &second, 1), names))
}

/// A `def` whose body is `prefix`, then an expression of its parameters and `extra`, then `suffix`.
fn definition(head: String, extra: &'static [&'static str], body: &'static str) -> Text {
    let with_body = move |(list, names): (String, &'static [&'static str])| {
        let (head, leaf) = (head.clone(), prop_oneof![3 => one_of(names), 2 => one_of(extra), 1 => constant()]);
        arithmetic(leaf.boxed())
            .prop_map(move |value| format!("def {head}{list}):\n{}", indented(&body.replace('#', &value))))
    };
    parameters().prop_flat_map(with_body).boxed()
}

pub fn function(index: usize) -> Text {
    let bodies = ["return #", "if p:\n    return #\nreturn 3", "t = 0\nfor n in range(2):\n    t += #\nreturn t"];
    prop::sample::select(bodies.to_vec())
        .prop_flat_map(move |body| definition(format!("f{index}("), &["g", "1"], body))
        .boxed()
}

/// The first class defines everything, so that most programs get somewhere.
pub fn class(index: usize) -> Text {
    let sometimes = |text: Text| prop::option::weighted(0.4, text).prop_map(Option::unwrap_or_default).boxed();
    let in_first = |text: Text| if index == 0 { text } else { sometimes(text) };
    let base = one_of([&[""][..], &["(C0)"], &["(C0)", "(C1)", "(C1, C0)"]][index]);
    let attributes =
        ["a", "b", "c"].map(|name| in_first(constant().prop_map(move |value| format!("{name} = {value}\n")).boxed()));

    let stores = prop::collection::vec((attribute(), one_of(&["p", "q", "0", "p + q", "0.5"])), 0..3);
    let initialiser = (stores, any::<bool>(), constant()).prop_map(move |(stores, chains, default)| {
        let stores: String = stores.iter().map(|(name, value)| format!("self.{name} = {value}\n")).collect();
        let chain = if chains && index > 0 { "super().__init__(p)\n" } else { "" };
        format!("def __init__(self, p, q={default}):\n{}", indented(&format!("{stores}{chain}pass")))
    });
    let methods = [
        in_first(initialiser.boxed()),
        in_first(definition("m(self, ".into(), &["self.a", "self.b", "self.c"], "return #")),
        in_first(attribute().prop_map(|name| format!("@property\ndef p(self):\n    return self.{name}\n")).boxed()),
        in_first(one_of(&[
            "def __add__(self, other):\n    return type(self)(other)\n",
            "def __add__(self, other):\n    return C0(self.a, other) if other else NotImplemented\n",
        ])),
    ];
    (base, attributes, methods)
        .prop_map(move |(base, attributes, methods)| {
            format!("class C{index}{base}:\n{}", indented(&(attributes.concat() + &methods.concat() + "pass")))
        })
        .boxed()
}
