//! Strategies for whole programs. Each part is generated as its source text, and shrinks towards its first alternative.
//!
//! Every program has the same names: classes `C0` to `C2` with attributes `a`, `b` and `c`, functions `f0` to `f2`,
//! and containers of those. Any statement may raise; the driver prints the exception and goes on.

mod definitions;
mod expressions;
mod statements;

use std::fmt::{self, Debug, Write};

use proptest::prelude::*;

/// How many times the driver runs each block. Some statements wait for a late round.
const ROUNDS: u32 = 4;

type Text = BoxedStrategy<String>;

#[derive(Clone)]
pub struct Program(pub String);

impl Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{}", self.0)
    }
}

fn one_of(choices: &'static [&'static str]) -> Text {
    prop::sample::select(choices).prop_map(String::from).boxed()
}

fn indented(text: &str) -> String {
    text.lines().map(|line| format!("    {line}\n")).collect()
}

const SHARED: &str = "\
def adder(k):
    def add(p, q=k):
        return p + q + k
    return add
def walk(items):
    for item in items:
        yield item
def derive(base):
    class Local(base):
        a = 4
    return Local
classes = [C0, C1, C2]
registry = {'x': C0, 'y': C2}
objects = [C0(1), C1(2), C2(3)]
functions = [f0, f1, f2, adder(5), objects[1].m]
g = 7
";

pub fn program() -> impl Strategy<Value = Program> {
    let classes = [definitions::class(0), definitions::class(1), definitions::class(2)];
    let functions = [definitions::function(0), definitions::function(1), definitions::function(2)];
    let blocks = prop::collection::vec(statements::block(), 1..3);
    (classes, functions, blocks, any::<bool>()).prop_map(|(classes, functions, blocks, last_is_global)| {
        let mut text = classes.concat() + &functions.concat() + SHARED;
        let mut driver = String::new();
        for (index, block) in blocks.iter().enumerate() {
            let mut attempt = format!("print(block{index}(i))\n");
            if last_is_global && index + 1 == blocks.len() {
                attempt = format!("{block}print(x, y, xs)\n");
            } else {
                let body = indented(&format!("global g\n{block}return x, y, xs"));
                write!(text, "def block{index}(i):\n{body}").expect("a string");
            }
            let handler = "except Exception as error:\n    print(type(error).__name__, error)";
            writeln!(driver, "try:\n{}{handler}", indented(&attempt)).expect("a string");
        }
        let ending = "print(g, [vars(o) for o in objects])\n";
        Program(format!("{text}for i in range({ROUNDS}):\n{}{ending}", indented(&driver)))
    })
}
