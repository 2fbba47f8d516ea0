//! Random machine functions that always finish, and whose results do not depend on the target.

use fastrand::Rng;
use nilpy_ir::graph::BlockId;
use nilpy_ir::machine::*;

pub const MEMORY_BYTES: usize = 4096;
/// Random accesses stay below this offset. Above it are the log of exits, and the results.
const SCRATCH_BYTES: i32 = 1024;
const LOG: i32 = 2048;
const FUEL: i32 = LOG + 8;
const RESULTS: i32 = 3072;
const FUNCTIONS: u32 = 8;

const WORDS: [i64; 18] = [
    0,
    1,
    -1,
    2,
    3,
    9,
    127,
    128,
    -129,
    0xff,
    4096,
    0xffff,
    0x12345,
    0xffff_ffff,
    1 << 31,
    -1 << 40,
    i64::MAX,
    i64::MIN,
];
const DOUBLES: [f64; 7] = [0.0, -0.0, 1.0, -2.5, 0.1, 1e300, f64::NAN];

#[derive(Clone, Copy)]
pub struct Addresses {
    pub data: u64,
    pub exit_handler: u64,
    pub on_zero: u64,
}

/// The exit handler, the callee of `CountDown`, random functions that call earlier ones, and `main`.
pub fn program(seed: u64, addresses: Addresses) -> Vec<Function> {
    let mut functions = vec![exit_handler(addresses), on_zero(addresses)];
    let mut main = Generator::new("main", seed, addresses);
    for id in 2..2 + FUNCTIONS {
        let mut generator = Generator::new(&format!("f{id}"), main.random.u64(..), addresses);
        generator.callees.clone_from(&main.callees);
        let signature = generator.function();
        functions.push(generator.b.finish());
        main.callees.push((FunctionId(id), signature));
    }
    for (index, callee) in main.callees.clone().iter().cycle().take(4 * FUNCTIONS as usize).enumerate() {
        main.b.store(Width::U64, main.fixed(FUEL), 40);
        for (half, result) in main.call(callee).into_iter().enumerate() {
            main.b.store(Width::U64, main.fixed(RESULTS + 16 * index as i32 + 8 * half as i32), result);
        }
    }
    main.b.end(Terminator::Return(Vec::new()));
    functions.push(main.b.finish());
    functions
}

/// An exit's number is its count of values. They are hashed into the log.
fn exit_handler(addresses: Addresses) -> Function {
    let mut b = Builder::new("exit_handler");
    let [count, values] = [(); 2].map(|()| b.parameter(BlockId::ENTRY, Class::Word));
    let (log, header, body, done) = (Address::absolute(addresses.data).plus(LOG), b.block(), b.block(), b.block());
    let [index, hash] = [(); 2].map(|()| b.parameter(header, Class::Word));
    let earlier = b.load(Width::U64, log);
    let count = b.word(WordOp::And, count, 0xffff_ffff);
    b.jump(Edge { target: header, arguments: vec![0.into(), earlier.into()] });
    b.switch_to(header);
    b.branch(Condition::Word(Relation::Less, index.into(), count.into()), body, done);
    b.switch_to(body);
    let word = b.load(Width::U64, Address::at(values, 0).indexed(index, 3));
    let mixed = b.word(WordOp::Multiply, hash, 1_000_003);
    let arguments = vec![b.word(WordOp::Add, index, 1).into(), b.word(WordOp::Add, mixed, word).into()];
    b.jump(Edge { target: header, arguments });
    b.switch_to(done);
    b.store(Width::U64, log, hash);
    b.end(Terminator::Return(vec![hash.into(), count.into()]));
    b.finish()
}

/// Keeps enough values alive to overwrite every caller-saved register.
fn on_zero(addresses: Addresses) -> Function {
    let mut b = Builder::new("on_zero");
    let counter = b.parameter(BlockId::ENTRY, Class::Word);
    let cell = |index: i32| Address::absolute(addresses.data).plus(8 * index);
    let values: Vec<_> =
        (0..64).map(|i| if i % 2 == 0 { b.load(Width::U64, cell(i)) } else { b.load_double(cell(i)) }).collect();
    for (index, value) in (1..).zip(values) {
        b.store(Width::U64, cell(index), value);
    }
    b.store(Width::U32, Address::at(counter, 0), 7);
    b.end(Terminator::Return(Vec::new()));
    b.finish()
}

struct Generator {
    b: Builder,
    random: Rng,
    addresses: Addresses,
    callees: Vec<(FunctionId, Vec<Class>)>,
    /// The values that dominate the current point. They hold no address, and no NaN that was computed.
    pool: Vec<Value>,
    /// One in this many guards can fail; 0 for no exits at all.
    caution: u32,
}

impl Generator {
    fn new(name: &str, seed: u64, addresses: Addresses) -> Self {
        let mut b = Builder::new(name);
        b.function.exit_handler = addresses.exit_handler;
        Self { b, random: Rng::with_seed(seed), addresses, callees: Vec::new(), pool: Vec::new(), caution: 0 }
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn classes(&mut self, most: usize) -> Vec<Class> {
        (0..self.random.usize(..=most)).map(|_| self.pick(&[Class::Word, Class::Word, Class::Double])).collect()
    }

    fn fixed(&self, offset: i32) -> Address {
        Address::absolute(self.addresses.data).plus(offset)
    }

    /// Blocks may jump anywhere, so loops have several entries. Each burns fuel, and the function returns without it.
    fn function(&mut self) -> Vec<Class> {
        self.caution = self.pick(&[0, 3, 30, 30]);
        let (signature, stack) = (self.classes(24), self.pick(&[0, 64, 70_000]));
        self.b.function.stack_bytes = stack;
        self.pool = signature.iter().map(|&class| self.b.parameter(BlockId::ENTRY, class)).collect();
        self.insts();
        let shared = self.pool.len();
        let blocks: Vec<_> = (0..self.random.usize(1..7))
            .map(|_| {
                let block = if self.random.u8(..4) == 0 { self.b.cold_block() } else { self.b.block() };
                self.classes(8).into_iter().for_each(|class| _ = self.b.parameter(block, class));
                block
            })
            .collect();
        self.end(&blocks);
        for &block in &blocks {
            self.pool.truncate(shared);
            self.pool.extend(&self.b.function.graph[block].head.parameters);
            let (empty, rest) = (self.b.block(), self.b.block());
            self.b.switch_to(block);
            self.b.push(Inst::AddToMemory { width: Width::U64, address: self.fixed(FUEL), amount: -1, when: None });
            self.b.branch(Condition::Memory(Relation::Less, Width::U64, self.fixed(FUEL), 0.into()), empty, rest);
            self.b.switch_to(empty);
            self.finish();
            self.b.switch_to(rest);
            self.insts();
            self.end(&blocks);
        }
        signature
    }

    fn finish(&mut self) {
        let end = match self.caution != 0 && self.random.bool() {
            true => Terminator::Exit(self.exit(&[])),
            false => Terminator::Return(vec![self.operand(Class::Word), self.operand(Class::Word)]),
        };
        self.b.end(end);
    }

    fn edge(&mut self, blocks: &[BlockId]) -> Edge {
        let target = self.pick(blocks);
        let parameters = self.b.function.graph[target].head.parameters.clone();
        Edge { target, arguments: parameters.iter().map(|&it| self.operand(self.b.function.values[it])).collect() }
    }

    fn end(&mut self, blocks: &[BlockId]) {
        let end = match self.random.u8(..4) {
            0 => Terminator::Jump(self.edge(blocks)),
            1 => {
                let last = self.pick(&[1, 3, 7]);
                Terminator::Switch { index: self.masked(last), cases: (0..=last).map(|_| self.edge(blocks)).collect() }
            }
            _ => Terminator::Branch {
                condition: self.condition(),
                then: self.edge(blocks),
                otherwise: self.edge(blocks),
            },
        };
        self.b.end(end);
    }

    fn operand(&mut self, class: Class) -> Operand {
        let values: Vec<_> =
            self.pool.iter().copied().filter(|&value| self.b.function.values[value] == class).collect();
        match class {
            _ if !values.is_empty() && self.random.u8(..4) != 0 => self.pick(&values).into(),
            Class::Word if self.random.u8(..4) == 0 => self.random.i64(..).into(),
            Class::Word => self.pick(&WORDS).into(),
            Class::Double => (self.pick(&DOUBLES).to_bits() as i64).into(),
        }
    }

    fn masked(&mut self, mask: i64) -> Value {
        let word = self.operand(Class::Word);
        self.b.word(WordOp::And, word, mask)
    }

    fn small(&mut self, mask: i64) -> Operand {
        if self.random.bool() { self.masked(mask).into() } else { self.random.i64(0..=mask).into() }
    }

    fn address(&mut self) -> Address {
        let offset = self.random.i32(0..SCRATCH_BYTES / 2) & self.pick(&[-1, -8, -8]);
        let mut address = self.fixed(offset);
        if self.random.bool() {
            let offset = self.pick(&[0, 8, -8, 127, 128, 4000, -70_000, 1 << 20]);
            address = Address::at(self.b.address_of(address.plus(-offset)), offset);
        }
        if self.random.bool() { address.indexed(self.masked(7), self.random.u8(..6)) } else { address }
    }

    fn condition(&mut self) -> Condition {
        use Relation::*;
        let all = [Less, LessEqual, Greater, GreaterEqual, Equal, NotEqual, Below, BelowEqual, Above, AboveEqual];
        match self.random.u8(..5) {
            0 => Condition::Bits {
                value: self.operand(Class::Word),
                mask: self.operand(Class::Word),
                zero: self.random.bool(),
            },
            1 => {
                let (left, right) = (self.operand(Class::Double), self.operand(Class::Double));
                Condition::Double { relation: self.pick(&all[..6]), left, right, negated: self.random.bool() }
            }
            2 => {
                match self.pick(&[(Width::U8, 0xff), (Width::U16, 0xffff), (Width::U32, 0xffff_ffff), (Width::U64, 0)])
                {
                    (Width::U64, _) => {
                        Condition::Memory(self.pick(&all), Width::U64, self.address(), self.operand(Class::Word))
                    }
                    (width, mask) => Condition::Memory(self.pick(&all[4..]), width, self.address(), self.small(mask)),
                }
            }
            _ => Condition::Word(self.pick(&all), self.operand(Class::Word), self.operand(Class::Word)),
        }
    }

    fn exit(&mut self, operands: &[Operand]) -> ExitId {
        let mut candidates = self.pool.clone();
        operands.iter().for_each(|operand| operand.each_use(&mut |value| candidates.push(value)));
        candidates.retain(|_| self.random.bool());
        self.b.exit(candidates.len() as u32, candidates)
    }

    fn call(&mut self, (callee, signature): &(FunctionId, Vec<Class>)) -> Vec<Value> {
        let mut arguments = Vec::new();
        for &class in signature {
            let argument = self.operand(class);
            arguments.push(if class == Class::Double { self.b.copy(class, argument).into() } else { argument });
        }
        let results = vec![self.b.value(Class::Word), self.b.value(Class::Word)];
        let rare = self.random.bool();
        self.b.push(Inst::Call(Call {
            callee: Callee::Function(*callee),
            arguments,
            results: results.clone(),
            site: Some(0),
            rare,
        }));
        results
    }

    fn insts(&mut self) {
        for _ in 0..self.random.usize(..30) {
            match self.random.u8(..3) {
                0 => self.effect(),
                _ => {
                    let value = self.value();
                    self.pool.push(value);
                }
            }
        }
    }

    /// Replaces a value by 1.5 unless its size is below the limit, as a NaN's is not.
    fn limited(&mut self, value: Value, limit: f64) -> Value {
        let (left, right) = (self.b.unary(UnaryOp::DoubleAbsolute, value).into(), (limit.to_bits() as i64).into());
        let condition = Condition::Double { relation: Relation::Less, left, right, negated: false };
        self.b.select(Class::Double, condition, value, 1.5f64.to_bits() as i64)
    }

    fn value(&mut self) -> Value {
        use {UnaryOp::*, WordOp::*};
        let class = self.pick(&[Class::Word, Class::Double]);
        let (left, right) = (self.operand(Class::Word), self.operand(Class::Word));
        match self.random.u8(..14) {
            0 => {
                let (op, count) = (self.pick(&[ShiftLeft, ShiftRightSigned, ShiftRightUnsigned]), self.small(63));
                self.b.word(op, left, count)
            }
            1 => {
                let op = self.pick(&[DivideSigned, DivideUnsigned, RemainderSigned, RemainderUnsigned]);
                let divisor = self.small(0xffff_ffff);
                let divisor = self.b.word(Or, divisor, 1);
                self.b.word(op, left, divisor)
            }
            2 | 3 if self.caution != 0 => {
                let op = self.pick(&[CheckedOp::Add, CheckedOp::Subtract, CheckedOp::Multiply]);
                let (left, right) = match self.random.u32(..self.caution) {
                    0 => (left, right),
                    _ => (self.small(0xffff_ffff), self.small(0xffff)),
                };
                let exit = self.exit(&[left, right]);
                self.b.checked(op, left, right, exit)
            }
            4 | 5 => {
                let op = self.pick(&[DoubleOp::Add, DoubleOp::Subtract, DoubleOp::Multiply, DoubleOp::Divide]);
                let (left, right) = (self.operand(Class::Double), self.operand(Class::Double));
                let result = self.b.double(op, left, right);
                self.limited(result, f64::INFINITY)
            }
            6 => {
                let op = self.pick(&[
                    DoubleNegate,
                    DoubleAbsolute,
                    DoubleSquareRoot,
                    WordToDouble,
                    DoubleToWord,
                    DoubleFromBits,
                    DoubleToBits,
                ]);
                let source = self.operand(op.classes().0);
                let mut source = self.b.copy(op.classes().0, source);
                if op == DoubleToWord {
                    source = self.limited(source, 1e18);
                }
                let result = self.b.unary(op, source);
                if op == DoubleSquareRoot { self.limited(result, f64::INFINITY) } else { result }
            }
            7 => {
                let condition = self.condition();
                self.b.test(condition)
            }
            8 => {
                let (condition, then, otherwise) = (self.condition(), self.operand(class), self.operand(class));
                self.b.select(class, condition, then, otherwise)
            }
            9 => {
                let (width, address) = (self.pick(&[Width::U8, Width::U16, Width::U32, Width::U64]), self.address());
                if class == Class::Word { self.b.load(width, address) } else { self.b.load_double(address) }
            }
            10 if self.b.function.stack_bytes > 0 => {
                let address = Address::stack(self.pick(&[0, 8, self.b.function.stack_bytes as i32 - 8]));
                self.b.store(Width::U64, address, left);
                self.b.load(Width::U64, address)
            }
            _ => {
                let op =
                    self.pick(&[Add, Add, Subtract, Multiply, MultiplyHighSigned, MultiplyHighUnsigned, And, Or, Xor]);
                self.b.word(op, left, right)
            }
        }
    }

    fn effect(&mut self) {
        let when = self.random.bool().then(|| self.condition());
        let address = self.address();
        let inst = match self.random.u8(..8) {
            0 => {
                let (width, amount) = (self.pick(&[Width::U32, Width::U64]), self.pick(&[1, -1, 5, -5000, 1 << 20]));
                Inst::AddToMemory { width, address, amount, when }
            }
            1 => {
                let (counter, count) = (self.b.address_of(address), self.small(1));
                self.b.store(Width::U32, address, count);
                Inst::CountDown { counter, when, on_zero: self.addresses.on_zero }
            }
            2 if !self.callees.is_empty() && self.random.bool() => {
                let callee = self.callees[self.random.usize(..self.callees.len())].clone();
                let results = self.call(&callee);
                return self.pool.extend(results);
            }
            3 => {
                let callee = Callee::Indirect(self.b.copy(Class::Word, self.addresses.on_zero as i64));
                let arguments = vec![self.b.address_of(address).into()];
                Inst::Call(Call { callee, arguments, results: Vec::new(), site: None, rare: self.random.u8(..4) != 0 })
            }
            4 | 5 if self.caution != 0 => {
                let condition = match self.random.u32(..self.caution) {
                    0 => self.condition(),
                    _ => Condition::Word(Relation::NotEqual, self.operand(Class::Word), 77.into()),
                };
                Inst::Guard { condition, exit: self.exit(&[]) }
            }
            6 => Inst::Store { width: Width::U64, address, source: self.operand(Class::Double) },
            _ => {
                let width = self.pick(&[Width::U8, Width::U16, Width::U32, Width::U64]);
                Inst::Store { width, address, source: self.operand(Class::Word) }
            }
        };
        self.b.push(inst);
    }
}
