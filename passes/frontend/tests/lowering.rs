//! Snapshots of the core IR. `UPDATE_EXPECT=1 cargo test` refreshes them.

use expect_test::{Expect, expect};
use nilpy_frontend::{Options, Source, compile};

/// Checks the code named `f`.
fn check(source: &str, expected: Expect) {
    let module =
        compile(&Source::new(source), "test", "test.py", Options { fuse: true, ..Options::default() }).unwrap();
    module.verify().unwrap();
    expected.assert_eq(&module.codes.values().find(|code| code.name == "f").unwrap().to_string());
}

#[test]
fn locals_are_operands_and_constants_are_folded() {
    check(
        "def f(a, b):\n a, b = b, a + 2**10\n return a.x(b)",
        expect![[r#"
        Function f [r0 a, r1 b]
          k0 = 1024
          k1 = None
          b0:
            r2 = r1
            r3 = r0 + k0
            r0 = r2!
            r1 = r3!
            r2 = method r0.x -> r3
            r2 = call r2!(r3?, r1)
            return r2!
    "#]],
    );
}

#[test]
fn a_bound_check_stays_only_where_a_path_skips_the_assignment() {
    check(
        "def f(c):\n x = 1\n if c: y = 2\n return x + y + y",
        expect![[r#"
        Function f [r0 c, r1 x, r2 y]
          k0 = 1
          k1 = 2
          k2 = None
          b0:
            r1 = k0
            r3 = bool r0
            if r3! b1 else b2
          b1:
            r2 = k1
            jump b2
          b2:
            check_bound r2
            r3 = r1 + r2
            r3 = r3! + r2
            return r3!
    "#]],
    );
}

#[test]
fn conditions_become_branches() {
    check(
        "def f(a, b):\n if not a or 0 < b < 9: return 1",
        expect![[r#"
        Function f [r0 a, r1 b]
          k0 = 0
          k1 = 9
          k2 = 1
          k3 = None
          b0:
            r2 = bool r0
            if r2! b1 else b3
          b1:
            r2 = k0 < r1
            r2 = bool r2!
            if r2! b2 else b4
          b2:
            r2 = r1 < k1
            r2 = bool r2!
            if r2! b3 else b4
          b3:
            return k2
          b4:
            return k3
    "#]],
    );
}

#[test]
fn finally_is_copied_to_each_way_out() {
    check(
        "def f(a):\n try: return a\n finally: a()",
        expect![[r#"
        Function f [r0 a]
          k0 = None
          b0:
            jump b1
          b1 except b3(r1):
            r1 = r0
            jump b2
          b2:
            call r0()
            return r1!
          b3:
            r2 = EnterHandler(r1)
            jump b4
          b4 except b5(r3):
            call r0()
            reraise r1
          b5:
            LeaveHandler(r2!)
            clear r1
            reraise r3!
    "#]],
    );
}

#[test]
fn an_inlined_comprehension_needs_no_cell() {
    check(
        "def f(k, xs): return [x * k for x in xs]",
        expect![[r#"
        Function f [r0 k, r1 xs, r2 x]
          k0 = None
          b0:
            r3 = List()
            iter r1 -> r4
            jump b1
          b1 loop:
            r7 = next r4
            if set r7 b3 else b2
          b2:
            clear r6
            clear r5
            clear r4
            jump b4
          b3:
            r2 = r7!
            r7 = r2 * r0
            append List r3, r7!
            jump b1
          b4:
            clear r2
            return r3!
    "#]],
    );
}

#[test]
fn a_loop_over_range_is_fused_behind_a_guard() {
    check(
        "def f(n):\n for i in range(n): pass",
        expect![[r#"
        Function f [r0 n, r1 i]
          k0 = 0
          k1 = 1
          k2 = None
          b0:
            r5 = global range
            r5 = r5! is builtin range
            if r5! b1 else b2
          b1:
            range k0, r0, k1 -> r2
            jump b3
          b2:
            r5 = global range
            r5 = call r5!(r0)
            iter r5! -> r2
            jump b3
          b3 loop:
            r5 = next r2
            if set r5 b5 else b4
          b4:
            clear r4
            clear r3
            clear r2
            jump b6
          b5:
            r1 = r5!
            jump b3
          b6:
            return k2
    "#]],
    );
}

#[test]
fn a_loop_over_another_range_is_not_fused() {
    check(
        "def f(n, range):\n for i in range(n): pass",
        expect![[r#"
        Function f [r0 n, r1 range, r2 i]
          k0 = None
          b0:
            r6 = call r1(r0)
            iter r6! -> r3
            jump b1
          b1 loop:
            r6 = next r3
            if set r6 b3 else b2
          b2:
            clear r5
            clear r4
            clear r3
            jump b4
          b3:
            r2 = r6!
            jump b1
          b4:
            return k0
    "#]],
    );
}
