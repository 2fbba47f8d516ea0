//! Snapshots of generic bodies. `UPDATE_EXPECT=1 cargo test` refreshes them.

use expect_test::{Expect, expect};
use nilpy_frontend::{Options, Source, compile};

fn check(source: &str, expected: Expect) {
    let module = compile(&Source::new(source), "test", "test.py", Options::default()).unwrap();
    let body = nilpy_generic::lower(module.codes.values().next().unwrap(), "f".into(), None, None);
    body.verify().unwrap();
    expected.assert_eq(&body.to_string());
}

#[test]
fn an_operation_is_a_call_of_its_handler() {
    check(
        "def f(a): return a.x",
        expect![[r#"
            function f (stack 0):
              b0(v0, v1, v2):
                jump b2
              b1(v3) cold:
                return v3
              b2:
                v4 = u64[v1+0]
                v5 = &[v1+0]
                v6 = call v4(v0, v5)
                branch v6 equal 0 ? b3 : b1(v6)
              b3:
                v7 = u64[v1+88]
                v8 = &[v1+88]
                v9 = call v7(v0, v8)
                return v9
        "#]],
    );
}

#[test]
fn a_test_for_none_is_inline_and_raising_is_left_to_the_interpreter() {
    check(
        "def f(a):\n if a is None: raise ValueError('no')",
        expect![[r#"
            function f (stack 0):
              b0(v0, v1, v2):
                jump b2
              b1(v3) cold:
                return v3
              b2:
                branch u8[v0+56] equal 1 ? b4 : b3
              b3:
                v4 = u64[v1+440]
                v5 = &[v1+440]
                v6 = call v4(v0, v5)
                return v6
              b4 cold:
                v7 = &[v1+176]
                u64[v0+16] = v7
                return 0
        "#]],
    );
}
