//! Small functions and their typed IR. `UPDATE_EXPECT=1 cargo test` refreshes these; read the difference.

use expect_test::{Expect, expect};
use nilpy_optimiser::{Options, UserModule, optimise};

/// Checks the hot blocks of the function `f`.
fn check(source: &str, expected: Expect) {
    let source = nilpy_frontend::decode(source.as_bytes()).unwrap();
    let options = nilpy_frontend::Options { fuse: true, ..Default::default() };
    let core = nilpy_frontend::compile(&source, "m", "m.py", options).unwrap();
    let options = Options { type_everything: true, ..Options::default() };
    let optimised = optimise(&[UserModule { index: 0, core: &core, is_package: false }], &[], |_| None, &options);
    let mut function = optimised.functions.into_iter().find(|function| function.name == "m:f").unwrap();
    function.verify().unwrap();
    for block in function.graph.blocks_mut() {
        block.insts.retain(|inst| !matches!(inst, nilpy_ir::typed::Inst::Machine(inst) if inst.is_line()));
    }
    function.layout.retain(|&block| !function.graph[block].head.cold);
    expected.assert_eq(&function.to_string());
}

#[test]
fn an_integer_sum_checks_for_overflow() {
    check(
        "def f(a, b): return a + b\nf(1, 2), f(3, 4)",
        expect![[r#"
        typed m:f:
          b0(v0, v1):
            check_depth 1 else e0
            v2 = checked.add v0, v1 else e1
            return 3, v2
    "#]],
    );
}

#[test]
fn a_mask_makes_overflow_harmless() {
    check(
        "def f(a): return (a * 6364136223846793005 + 1) % 2**64\nf(1), f(2)",
        expect![[r#"
        typed m:f:
          b0(v0):
            check_depth 1 else e0
            v1 = multiply v0, 0x5851f42d4c957f2d
            v2 = add v1, 1
            v3 = shift_right_unsigned v2, 63
            v4 = add v3, 3
            return v4, v2
    "#]],
    );
}

#[test]
fn division_by_a_constant_multiplies() {
    check(
        "def f(a): return (a & 0xffff) % 10\nf(1), f(2)",
        expect![[r#"
        typed m:f:
          b0(v0):
            check_depth 1 else e0
            v1 = and v0, 65535
            v2 = multiply_high_unsigned v1, 0xcccccccccccccccd
            v3 = shift_right_unsigned v2, 3
            v4 = multiply v3, 10
            v5 = subtract v1, v4
            return 3, v5
    "#]],
    );
}

#[test]
fn a_borrowed_field_needs_no_count() {
    check(
        "class A:\n def __init__(s): s.xs = [1]\ndef f(a): return len(a.xs)\nf(A())",
        expect![[r#"
        typed m:f:
          b0(v0):
            check_depth 1 else e0
            guard u8[0x10] not_equal 0 else e1
            guard u16[v0+6] equal 1 else e2
            guard u8[v0+32] equal 19 else e3
            v1 = u64[v0+40]
            v2 = u64[v1+8]
            return 3, v2
    "#]],
    );
}

#[test]
fn a_borrowed_field_gets_a_count_before_a_call() {
    check(
        "class A:\n def __init__(s): s.xs = [1]\ndef f(a):\n xs = a.xs\n print()\n return len(xs)\nf(A())",
        expect![[r#"
            typed m:f:
              b0(v0):
                check_depth 1 else e0
                count_frames 1
                guard u16[v0+6] equal 1 else e1
                guard u8[v0+32] equal 19 else e2
                v1 = u64[v0+40]
                guard u8[0x10] not_equal 0 else e3
                v2 = u64[0x0]
                v3 = u64[0x8]
                v4 = &[stack+0]
                retain v1
                v5, v6 = Call(v2, v3, v4, 0, 0)
                guard v5 equal 1 else e4
                guard u8[0x30] not_equal 0 else e5
                v7 = u64[v1+8]
                release v1
                count_frames -1 if 0 equal 0
                return 3, v7
        "#]],
    );
}

#[test]
fn an_instance_that_does_not_escape_is_not_allocated() {
    check(
        "class P:\n def __init__(s, x): s.x = x\ndef f(x): return P(x).x\nf(0.5)",
        expect![[r#"
        typed m:f:
          b0(v0):
            check_depth 2 else e0
            guard u8[0x10] not_equal 0 else e1
            guard u16[0x1e] not_equal 0 else e2
            v1 = double_to_bits v0
            return 5, v1
    "#]],
    );
}

#[test]
fn an_instance_that_escapes_is_allocated() {
    check(
        "class P:\n def __init__(s, x): s.x = x\ndef f(x): return P(x)\nf(0.5)",
        expect![[r#"
        typed m:f:
          b0(v0):
            check_depth 2 else e0
            guard u8[0x10] not_equal 0 else e1
            guard u16[0x1e] not_equal 0 else e2
            v1 = allocate 48
            v2 = u64[0x18]
            u64[v1+0] = v2
            v3 = u64[0x8]
            u64[v1+8] = v3
            u64[v1+16] = 0
            u32[v1+24] = 1
            u32[v1+28] = 1
            u64[v1+32] = 0x100000005
            u64[v1+40] = v0
            return 25, v1
    "#]],
    );
}

#[test]
fn defaults_are_bound_at_compile_time() {
    check(
        "def g(a, b=2.0): return a * b\ndef f(x): return g(x)\nf(0.5)",
        expect![[r#"
        typed m:f:
          b0(v0):
            check_depth 2 else e0
            guard u8[0x10] not_equal 0 else e1
            v1 = double.multiply v0, 0x4000000000000000
            v2 = double_to_bits v1
            return 5, v2
    "#]],
    );
}
