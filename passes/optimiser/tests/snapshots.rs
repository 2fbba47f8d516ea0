//! Small functions and their typed IR. `UPDATE_EXPECT=1 cargo test` refreshes these; read the difference.

use expect_test::{Expect, expect};
use nilpy_optimiser::{Options, UserModule, optimise};

/// Checks the hot blocks of the function `f`.
fn check(source: &str, expected: Expect) {
    let source = nilpy_frontend::decode(source.as_bytes()).unwrap();
    let options = nilpy_frontend::Options { fuse: true, ..Default::default() };
    let core = nilpy_frontend::compile(&source, "m", "m.py", options).unwrap();
    let options = Options { type_everything: true, ..Options::default() };
    let optimised = optimise(&[UserModule { index: 0, core: &core, is_package: false }], &options);
    let mut function = optimised.functions.into_iter().find(|function| function.name == "m:f").unwrap();
    function.verify().unwrap();
    function.layout.retain(|&block| !function.graph[block].head.cold);
    expected.assert_eq(&function.to_string());
}

#[test]
fn an_integer_sum_checks_for_overflow() {
    check("def f(a, b): return a + b\nf(1, 2), f(3, 4)", expect![[""]]);
}

#[test]
fn a_mask_makes_overflow_harmless() {
    check("def f(a): return (a * 6364136223846793005 + 1) % 2**64\nf(1), f(2)", expect![[""]]);
}

#[test]
fn division_by_a_constant_multiplies() {
    check("def f(a): return (a & 0xffff) % 10\nf(1), f(2)", expect![[""]]);
}

#[test]
fn a_borrowed_field_needs_no_count() {
    check("class A:\n def __init__(s): s.xs = [1]\ndef f(a): return len(a.xs)\nf(A())", expect![[""]]);
}

#[test]
fn a_borrowed_field_gets_a_count_before_a_call() {
    check(
        "class A:\n def __init__(s): s.xs = [1]\ndef f(a):\n xs = a.xs\n print()\n return len(xs)\nf(A())",
        expect![[""]],
    );
}

#[test]
fn an_instance_that_does_not_escape_is_not_allocated() {
    check("class P:\n def __init__(s, x): s.x = x\ndef f(x): return P(x).x\nf(0.5)", expect![[""]]);
}

#[test]
fn an_instance_that_escapes_is_allocated() {
    check("class P:\n def __init__(s, x): s.x = x\ndef f(x): return P(x)\nf(0.5)", expect![[""]]);
}

#[test]
fn defaults_are_bound_at_compile_time() {
    check("def g(a, b=2.0): return a * b\ndef f(x): return g(x)\nf(0.5)", expect![[""]]);
}
