//! Statements, and blocks of them.

use proptest::prelude::*;

use super::expressions::{arguments, attribute, class, constant, expression, object};
use super::{ROUNDS, Text, indented, one_of};

/// Writes or deletes an attribute, in one of the ways that Python has.
fn attribute_write(target: Text) -> Text {
    #[rustfmt::skip]
    const FORMS: &[&str] = &[
        "@.% = #", "@.% = #", "@.% = #", "@.% += #", "@.% += #", "del @.%", "alias = @\nalias.% = #", "setattr(@, '%', #)",
        "setattr(@, 'abc'[i - 1], #)",
    ];
    (one_of(FORMS), target, attribute(), expression())
        .prop_map(|(form, target, name, value)| form.replace('%', &name).replace('@', &target).replace('#', &value))
        .boxed()
}

fn simple() -> Text {
    #[rustfmt::skip]
    const ASSIGNMENTS: &[&str] = &[
        "x = #", "y = #", "x += #", "y -= #", "x ^= #", "g = #", "x, y = y, #", "xs.append(#)", "xs[j] = #", "print(#)",
        "x *= 6364136223846793005\nx += #\nx &= 2**64 - 1", "t = (x, #)\ny = t[1]", "xs[-1] = #\nx = xs.pop()",
    ];
    #[rustfmt::skip]
    const REBINDINGS: &[&str] = &[
        "o = objects[j]", "objects[i % 3] = o", "f = functions[j + 2]", "f = o.m", "functions[0] = f", "C1.m = f0",
        "o.__dict__['a'] = x", "o.__class__ = C1", "f1.__defaults__ = (9,)", "globals()['f0'] = f2", "C0.b = property(len)",
    ];
    prop_oneof![
        10 => (one_of(ASSIGNMENTS), expression()).prop_map(|(form, value)| form.replace('#', &value)),
        3 => attribute_write(object()),
        2 => attribute_write(class()),
        2 => (class(), arguments()).prop_map(|(class, arguments)| format!("o = {class}({arguments})")),
        2 => one_of(REBINDINGS),
    ]
    .boxed()
}

fn statement() -> Text {
    let body = || prop::collection::vec(simple(), 1..3).prop_map(|lines| indented(&lines.join("\n")));
    prop_oneof![
        5 => simple(),
        2 => (0..ROUNDS, body()).prop_map(|(round, body)| format!("if i == {round}:\n{body}")),
        1 => (expression(), body(), body()).prop_map(|(test, then, otherwise)| format!("if {test}:\n{then}else:\n{otherwise}")),
        1 => body().prop_map(|body| format!("try:\n{body}except ArithmeticError:\n    y = 1")),
        1 => body().prop_map(|body| format!("for v in walk(xs[:2]):\n    y = v\n{body}")),
    ]
    .prop_map(|text| text.trim_end().to_owned())
    .boxed()
}

/// Sets `x`, `y` and `xs`, and works on them.
pub fn block() -> Text {
    let header = one_of(&["", "for j in range(3):", "for j, v in enumerate(xs[:3]):", "for j in reversed(range(2)):"]);
    (constant(), constant(), header, prop::collection::vec(statement(), 1..4))
        .prop_map(|(x, y, header, statements)| {
            let body = statements.join("\n") + "\n";
            let body = if header.is_empty() { body } else { format!("{header}\n{}", indented(&body)) };
            format!("x, y, j, xs, o, f = {x}, {y}, 0, [1, 2, i], objects[i % 3], f0\n{body}")
        })
        .boxed()
}
