//! Decodes `re`'s code into steps, with a table for each class of characters.
//!
//! A step keeps the index of its first word, so the code's own offsets serve as jumps.

use memchr::memmem::Finder;

use super::characters::{Folding, Opcode, accepts};

pub type StepId = u32;
pub type ClassId = u32;

#[derive(Clone, Copy, PartialEq)]
pub enum Greed {
    Greedy,
    Lazy,
    Possessive,
}

#[derive(Clone, Copy)]
pub struct Bounds {
    pub least: u32,
    /// `u32::MAX` for no limit.
    pub most: u32,
}

#[derive(Clone, Copy)]
pub enum Step {
    Fail,
    /// Ends the pattern, or a part that is matched on its own.
    Succeed,
    Literal(u32),
    One {
        class: ClassId,
        next: StepId,
    },
    Anchor(u32),
    Mark(u32),
    Jump(StepId),
    /// Goes on to the next step, if it can `start` here; and otherwise or afterwards, to the other.
    Alternative {
        start: Option<ClassId>,
        otherwise: StepId,
    },
    /// Repeats one character. What comes next must start with one that can `follow`.
    Run {
        class: ClassId,
        bounds: Bounds,
        greed: Greed,
        follow: Option<ClassId>,
        next: StepId,
    },
    EnterLoop {
        counter: u32,
        test: StepId,
    },
    TestLoop {
        counter: u32,
        bounds: Bounds,
        greed: Greed,
        body: StepId,
    },
    /// Repeats a body, and never backtracks into it.
    Atomic {
        bounds: Bounds,
        body: StepId,
        next: StepId,
    },
    Look {
        behind: u32,
        expected: bool,
        next: StepId,
    },
    SameAsGroup {
        group: u32,
        folding: Folding,
    },
    IfGroup {
        group: u32,
        otherwise: StepId,
    },
}

pub struct Class {
    pub latin1: [bool; 256],
    /// The operation that decides about other characters. With none, all are accepted.
    others: Option<StepId>,
}

pub struct Program {
    code: Vec<u32>,
    pub steps: Vec<Step>,
    pub classes: Vec<Class>,
    pub counters: usize,
    /// What a match can start with.
    pub start: Option<ClassId>,
    /// Finds the Latin-1 text that every match starts with, if there is some.
    pub prefix: Option<Finder<'static>>,
}

impl Program {
    pub fn new(code: Vec<u32>) -> Self {
        let mut program = Self {
            steps: vec![Step::Fail; code.len()],
            code,
            classes: Vec::new(),
            counters: 0,
            start: None,
            prefix: None,
        };
        let (mut pending, mut seen) = (vec![0], vec![false; program.code.len()]);
        while let Some(at) = pending.pop() {
            if !std::mem::replace(&mut seen[at as usize], true) {
                program.steps[at as usize] = program.decode(at, &mut pending);
            }
        }
        for at in 0..program.steps.len() {
            let mut step = program.steps[at];
            match &mut step {
                Step::Alternative { start, .. } => *start = program.starters(at as StepId + 1),
                Step::Run { follow, next, .. } => *follow = program.starters(*next),
                _ => continue,
            }
            program.steps[at] = step;
        }
        program.start = program.starters(0);
        program.prefix =
            Some(program.literal_prefix()).filter(|it| !it.is_empty()).map(|it| Finder::new(&it).into_owned());
        program
    }

    #[inline(always)]
    pub fn accepts(&self, class: ClassId, character: u32) -> bool {
        let class = &self.classes[class as usize];
        class
            .latin1
            .get(character as usize)
            .copied()
            .unwrap_or_else(|| class.others.is_none_or(|at| accepts(&self.code[at as usize..], character)))
    }

    fn literal_prefix(&self) -> Vec<u8> {
        let (mut prefix, mut at) = (Vec::new(), 0);
        loop {
            at = match self.steps[at as usize] {
                Step::Jump(next) => next,
                Step::Anchor(_) | Step::Mark(_) => at + 2,
                Step::Literal(character @ ..0x100) => {
                    prefix.push(character as u8);
                    at + 2
                }
                _ => return prefix,
            };
        }
    }

    fn add_class(&mut self, class: Class) -> ClassId {
        self.classes.push(class);
        self.classes.len() as ClassId - 1
    }

    fn class_of(&mut self, at: StepId) -> ClassId {
        let latin1 = std::array::from_fn(|character| accepts(&self.code[at as usize..], character as u32));
        self.add_class(Class { latin1, others: Some(at) })
    }

    /// Adds to `pending` the steps that this one can lead to.
    fn decode(&mut self, at: StepId, pending: &mut Vec<StepId>) -> Step {
        let words: [u32; 4] = std::array::from_fn(|offset| self.code.get(at as usize + offset).copied().unwrap_or(0));
        let (opcode, folding) = Opcode::decode(words[0]);
        // Most operations that have parts start with their length.
        let (end, bounds) = ((at + 1).wrapping_add(words[1]), Bounds { least: words[2], most: words[3] });
        let run = |this: &mut Self, greed| {
            (Step::Run { class: this.class_of(at + 4), bounds, greed, follow: None, next: end }, vec![end])
        };
        let (step, successors) = match opcode {
            Opcode::Success => (Step::Succeed, vec![]),
            Opcode::Literal if folding == Folding::Exact => (Step::Literal(words[1]), vec![at + 2]),
            Opcode::Any | Opcode::AnyAll => (Step::One { class: self.class_of(at), next: at + 1 }, vec![at + 1]),
            Opcode::Literal | Opcode::NotLiteral | Opcode::Category => {
                (Step::One { class: self.class_of(at), next: at + 2 }, vec![at + 2])
            }
            Opcode::In => (Step::One { class: self.class_of(at), next: end }, vec![end]),
            Opcode::At => (Step::Anchor(words[1]), vec![at + 2]),
            Opcode::Mark => (Step::Mark(words[1]), vec![at + 2]),
            Opcode::Jump | Opcode::Info => (Step::Jump(end), vec![end]),
            Opcode::Branch => (Step::Jump(at + 1), self.decode_alternatives(at + 1)),
            Opcode::RepeatOne => run(self, Greed::Greedy),
            Opcode::MinRepeatOne => run(self, Greed::Lazy),
            Opcode::PossessiveRepeatOne => run(self, Greed::Possessive),
            Opcode::Repeat => {
                self.counters += 1;
                // The test is decoded later, and finds its loop here.
                self.steps[end as usize] =
                    Step::TestLoop { counter: self.counters as u32 - 1, bounds, greed: Greed::Greedy, body: at + 4 };
                (Step::EnterLoop { counter: self.counters as u32 - 1, test: end }, vec![at + 4, end])
            }
            Opcode::MaxUntil | Opcode::MinUntil => {
                let mut test = self.steps[at as usize];
                if let (Step::TestLoop { greed, .. }, Opcode::MinUntil) = (&mut test, opcode) {
                    *greed = Greed::Lazy;
                }
                (test, vec![at + 1])
            }
            Opcode::AtomicGroup => {
                (Step::Atomic { bounds: Bounds { least: 1, most: 1 }, body: at + 2, next: end }, vec![at + 2, end])
            }
            Opcode::PossessiveRepeat => (Step::Atomic { bounds, body: at + 4, next: end + 1 }, vec![at + 4, end + 1]),
            Opcode::Assert | Opcode::AssertNot => {
                (Step::Look { behind: words[2], expected: opcode == Opcode::Assert, next: end }, vec![at + 3, end])
            }
            Opcode::GroupRef => (Step::SameAsGroup { group: words[1], folding }, vec![at + 2]),
            Opcode::GroupRefExists => {
                (Step::IfGroup { group: words[1], otherwise: at + 1 + words[2] }, vec![at + 3, at + 1 + words[2]])
            }
            _ => (Step::Fail, vec![]),
        };
        pending.extend(successors);
        step
    }

    /// Each alternative starts with its length. A zero ends them, and stays a `Fail`.
    fn decode_alternatives(&mut self, mut at: StepId) -> Vec<StepId> {
        let mut bodies = Vec::new();
        while self.code[at as usize] != 0 {
            let otherwise = at + self.code[at as usize];
            self.steps[at as usize] = Step::Alternative { start: None, otherwise };
            bodies.push(at + 1);
            at = otherwise;
        }
        bodies
    }

    /// A class with every character that matching from here can start with; none if it may need no character.
    fn starters(&mut self, from: StepId) -> Option<ClassId> {
        const PATIENCE: usize = 256;
        let (mut latin1, mut pending) = ([false; 256], vec![from]);
        for _ in 0..PATIENCE {
            let Some(at) = pending.pop() else { return Some(self.add_class(Class { latin1, others: None })) };
            let mut include = |class: ClassId| {
                latin1.iter_mut().zip(self.classes[class as usize].latin1).for_each(|(all, one)| *all |= one)
            };
            match self.steps[at as usize] {
                Step::Fail => {}
                Step::Literal(character) => {
                    latin1.get_mut(character as usize).into_iter().for_each(|starts| *starts = true)
                }
                Step::One { class, .. } => include(class),
                Step::Anchor(_) | Step::Mark(_) => pending.push(at + 2),
                Step::Jump(next) | Step::Look { next, .. } => pending.push(next),
                Step::Alternative { otherwise, .. } => pending.extend([at + 1, otherwise]),
                Step::Run { class, bounds, next, .. } => {
                    include(class);
                    pending.extend((bounds.least == 0).then_some(next));
                }
                Step::EnterLoop { test, .. } => match self.steps[test as usize] {
                    Step::TestLoop { bounds: Bounds { least: 1.., .. }, body, .. } => pending.push(body),
                    _ => pending.push(test),
                },
                Step::TestLoop { body, .. } => pending.extend([body, at + 1]),
                _ => return None,
            }
        }
        None
    }
}
