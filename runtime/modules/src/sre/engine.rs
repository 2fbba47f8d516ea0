//! A backtracking matcher. It keeps its choices on the heap, and a trail by which to undo what came after each.

use nilpy_runtime::core::Unit;
use nilpy_runtime::core::state::poll_if_requested;
use nilpy_runtime::prelude::*;

use super::characters::is_word;
use super::program::{Bounds, ClassId, Greed, Program, Step, StepId};

pub const UNSET: usize = usize::MAX;

/// How to go on from a choice.
#[derive(Clone, Copy)]
enum Resume {
    /// At the step.
    Plainly,
    /// With one more turn of the step's lazy loop.
    Turning,
    /// With the step's run ending elsewhere, as far as this position.
    Running(usize),
}

struct Choice {
    step: StepId,
    position: usize,
    trail_length: usize,
    resume: Resume,
}

/// Kept between matches, so that they allocate nothing.
#[derive(Default)]
pub struct Memory {
    /// The marks; the last group to close; and for each loop, its count and where its latest turn began.
    pub registers: Vec<usize>,
    trail: Vec<(usize, usize)>,
    choices: Vec<Choice>,
}

#[derive(Clone, Copy)]
pub struct Goal {
    pub is_anchored: bool,
    pub must_reach_end: bool,
    /// An empty match at the start will not do.
    pub must_advance: bool,
}

pub struct Matcher<'a, U> {
    pub program: &'a Program,
    /// Up to the end of the search.
    pub text: &'a [U],
    /// The same, if its units are bytes.
    pub bytes: Option<&'a [u8]>,
    pub marks: usize,
    pub memory: &'a mut Memory,
    /// Whether signal handlers may run, which they may not while a `bytearray` is borrowed.
    pub is_interruptible: bool,
}

impl<U: Unit> Matcher<'_, U> {
    /// The start and end of the first match.
    pub fn search(&mut self, from: usize, goal: Goal) -> PyResult<Option<(usize, usize)>> {
        let memory = &mut *self.memory;
        memory.registers.clear();
        memory.registers.resize(self.marks + 1 + 2 * self.program.counters, UNSET);
        memory.trail.clear();
        memory.choices.clear();
        let least_end =
            if goal.must_reach_end { self.text.len() } else { 0 }.max(from + usize::from(goal.must_advance));
        if goal.is_anchored || self.is_only_at_start() {
            let can_start = from <= self.text.len() && self.can_start(self.program.start, from);
            return Ok(if can_start { self.run(0, from, least_end)? } else { None }.map(|end| (from, end)));
        }
        let mut next = from;
        while let Some(start) = self.next_start(next) {
            if let Some(end) = self.run(0, start, least_end)? {
                return Ok(Some((start, end)));
            }
            next = start + 1;
        }
        Ok(None)
    }

    #[inline]
    fn next_start(&self, from: usize) -> Option<usize> {
        let rest = self.text.get(from..)?;
        let skipped = match (&self.program.prefix, self.bytes, self.program.start) {
            (Some(prefix), Some(bytes), _) => prefix.find(&bytes[from..]),
            (_, _, Some(class)) => rest.iter().position(|&unit| self.program.accepts(class, unit.into())),
            _ => Some(0),
        };
        Some(from + skipped?)
    }

    fn is_only_at_start(&self) -> bool {
        matches!(self.program.steps[0], Step::Jump(first) if matches!(self.program.steps[first as usize], Step::Anchor(0 | 2)))
    }

    #[inline(always)]
    fn at(&self, position: usize) -> Option<u32> {
        self.text.get(position).map(|&unit| unit.into())
    }

    #[inline(always)]
    fn is_in(&self, class: ClassId, position: usize) -> bool {
        self.at(position).is_some_and(|character| self.program.accepts(class, character))
    }

    #[inline(always)]
    fn can_start(&self, class: Option<ClassId>, position: usize) -> bool {
        class.is_none_or(|class| self.is_in(class, position))
    }

    #[inline(always)]
    fn set(&mut self, register: usize, value: usize) {
        let old = std::mem::replace(&mut self.memory.registers[register], value);
        self.memory.trail.push((register, old));
    }

    #[inline(always)]
    fn undo_to(&mut self, length: usize) {
        while self.memory.trail.len() > length
            && let Some((register, old)) = self.memory.trail.pop()
        {
            self.memory.registers[register] = old;
        }
    }

    #[inline(always)]
    fn offer(&mut self, step: StepId, position: usize, resume: Resume) {
        self.memory.choices.push(Choice { step, position, trail_length: self.memory.trail.len(), resume });
    }

    /// Matches up to a `Succeed`, which must be at `least_end` or later. It leaves no choices behind.
    fn run(&mut self, step: StepId, position: usize, least_end: usize) -> PyResult<Option<usize>> {
        let (floor, trail_length) = (self.memory.choices.len(), self.memory.trail.len());
        let mut next = Some((step, position));
        loop {
            if let Some((step, position)) = next
                && let Some(end) = self.advance(step, position)?.filter(|&end| end >= least_end)
            {
                self.memory.choices.truncate(floor);
                return Ok(Some(end));
            }
            let Some(choice) = (self.memory.choices.len() > floor).then(|| self.memory.choices.pop()).flatten() else {
                self.undo_to(trail_length);
                return Ok(None);
            };
            if self.is_interruptible {
                poll_if_requested()?;
            }
            self.undo_to(choice.trail_length);
            next = match choice.resume {
                Resume::Plainly => Some((choice.step, choice.position)),
                Resume::Turning => Some((self.turn(choice.step, choice.position), choice.position)),
                Resume::Running(limit) => self.end_run(choice.step, choice.position, limit, true),
            };
        }
    }

    /// Goes forward until it succeeds or must backtrack.
    #[inline(always)]
    fn advance(&mut self, mut step: StepId, mut position: usize) -> PyResult<Option<usize>> {
        loop {
            step = match self.program.steps[step as usize] {
                Step::Succeed => return Ok(Some(position)),
                Step::Literal(character) if self.at(position) == Some(character) => {
                    position += 1;
                    step + 2
                }
                Step::One { class, next } if self.is_in(class, position) => {
                    position += 1;
                    next
                }
                Step::Anchor(kind) if self.is_at_anchor(kind, position) => step + 2,
                Step::Mark(mark) => {
                    self.set(mark as usize, position);
                    if mark % 2 == 1 {
                        self.set(self.marks, mark as usize / 2 + 1);
                    }
                    step + 2
                }
                Step::Jump(next) => next,
                Step::Alternative { start, otherwise } if !self.can_start(start, position) => otherwise,
                Step::Alternative { otherwise, .. } => {
                    self.offer(otherwise, position, Resume::Plainly);
                    step + 1
                }
                Step::Run { class, bounds, greed, .. } => {
                    let Some((next, end)) = self.start_run(step, class, bounds, greed, position) else {
                        return Ok(None);
                    };
                    position = end;
                    next
                }
                Step::EnterLoop { counter, test } => {
                    self.set(self.counter(counter), 0);
                    self.set(self.counter(counter) + 1, UNSET);
                    test
                }
                Step::TestLoop { counter, bounds, greed, body } => {
                    self.test_loop(step, self.counter(counter), bounds, greed, body, position)
                }
                Step::Literal(_) | Step::One { .. } | Step::Anchor(_) | Step::Fail => return Ok(None),
                _ => {
                    let Some((next, end)) = self.rare_step(step, position)? else { return Ok(None) };
                    position = end;
                    next
                }
            };
        }
    }

    #[inline(always)]
    fn start_run(
        &mut self,
        step: StepId,
        class: ClassId,
        bounds: Bounds,
        greed: Greed,
        position: usize,
    ) -> Option<(StepId, usize)> {
        let (least, most) = (position + bounds.least as usize, self.text.len().min(position + bounds.most as usize));
        let scanned = self.text.get(position..if greed == Greed::Lazy { least } else { most })?;
        let end = position + scanned.iter().take_while(|&&unit| self.program.accepts(class, unit.into())).count();
        match greed {
            _ if end < least => None,
            Greed::Greedy => self.end_run(step, end, least, false),
            Greed::Lazy => self.end_run(step, end, most, false),
            Greed::Possessive => self.end_run(step, end, end, false),
        }
    }

    /// Moves the end of a run towards `limit`, to where the rest of the pattern could start.
    #[inline(always)]
    fn end_run(&mut self, step: StepId, mut end: usize, limit: usize, mut must_move: bool) -> Option<(StepId, usize)> {
        let Step::Run { class, follow, next, .. } = self.program.steps[step as usize] else { return None };
        while std::mem::take(&mut must_move) || !self.can_start(follow, end) {
            end = if end > limit { end - 1 } else { (end < limit && self.is_in(class, end)).then_some(end + 1)? };
        }
        if end != limit {
            self.offer(step, end, Resume::Running(limit));
        }
        Some((next, end))
    }

    fn counter(&self, counter: u32) -> usize {
        self.marks + 1 + 2 * counter as usize
    }

    fn test_loop(
        &mut self,
        step: StepId,
        counter: usize,
        bounds: Bounds,
        greed: Greed,
        body: StepId,
        position: usize,
    ) -> StepId {
        let count = self.memory.registers[counter];
        if count < bounds.least as usize {
            self.set(counter, count + 1);
            body
        } else if count >= bounds.most as usize || self.memory.registers[counter + 1] == position {
            step + 1
        } else if greed == Greed::Lazy {
            self.offer(step, position, Resume::Turning);
            step + 1
        } else {
            self.offer(step + 1, position, Resume::Plainly);
            self.turn(step, position)
        }
    }

    /// Starts an optional turn of a loop, and gives its body.
    fn turn(&mut self, step: StepId, position: usize) -> StepId {
        let Step::TestLoop { counter, body, .. } = self.program.steps[step as usize] else {
            unreachable!("only a loop turns")
        };
        let counter = self.counter(counter);
        self.set(counter, self.memory.registers[counter] + 1);
        self.set(counter + 1, position);
        body
    }

    fn group(&self, group: u32) -> Option<&[U]> {
        self.text.get(self.memory.registers[2 * group as usize]..self.memory.registers[2 * group as usize + 1])
    }

    #[inline(never)]
    fn rare_step(&mut self, step: StepId, mut position: usize) -> PyResult<Option<(StepId, usize)>> {
        Ok(match self.program.steps[step as usize] {
            Step::Atomic { bounds, body, next } => {
                let mut count = 0;
                while count < bounds.most
                    && let Some(end) = self.run(body, position, 0)?
                {
                    count += 1;
                    if std::mem::replace(&mut position, end) == end && count > bounds.least {
                        break;
                    }
                }
                (count >= bounds.least).then_some((next, position))
            }
            Step::Look { behind, expected, next } => {
                let found =
                    position.checked_sub(behind as usize).map(|start| self.run(step + 3, start, 0)).transpose()?;
                (found.flatten().is_some() == expected).then_some((next, position))
            }
            Step::SameAsGroup { group, folding } => self.group(group).and_then(|earlier| {
                let fold = |&unit: &U| folding.lower(unit.into());
                let here = self.text.get(position..position + earlier.len())?;
                here.iter().map(fold).eq(earlier.iter().map(fold)).then_some((step + 2, position + earlier.len()))
            }),
            Step::IfGroup { group, otherwise } => {
                Some((if self.group(group).is_some() { step + 3 } else { otherwise }, position))
            }
            _ => None,
        })
    }

    fn is_at_anchor(&self, kind: u32, position: usize) -> bool {
        const NEWLINE: Option<u32> = Some(0x0a);
        let (before, after) = (self.at(position.wrapping_sub(1)), self.at(position));
        let is_boundary = |is_unicode| {
            [before, after]
                .map(|side| side.is_some_and(|it| is_word(it, is_unicode)))
                .windows(2)
                .any(|sides| sides[0] != sides[1])
        };
        match kind {
            0 | 2 => position == 0,
            1 => position == 0 || before == NEWLINE,
            5 => after.is_none() || after == NEWLINE && position + 1 == self.text.len(),
            6 => after.is_none() || after == NEWLINE,
            7 => after.is_none(),
            3 | 8 | 10 => is_boundary(kind == 10),
            _ => !self.text.is_empty() && !is_boundary(kind == 11),
        }
    }
}
