//! The iterators that pick items from pools in every possible way, each by stepping a row of indices.

use nilpy_runtime::exceptions::memory_error;
use nilpy_runtime::prelude::*;

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Fresh,
    /// The indices are those of the result given last.
    Running,
    Finished,
}

struct Odometer {
    indices: RefCell<Vec<usize>>,
    progress: Cell<Progress>,
}

impl Odometer {
    fn new(length: usize, is_possible: bool, index: impl Fn(usize) -> usize) -> PyResult<Self> {
        let mut indices = Vec::new();
        indices.try_reserve_exact(length).map_err(|_| memory_error())?;
        indices.extend((0..if is_possible { length } else { 0 }).map(index));
        Ok(Self {
            indices: indices.into(),
            progress: if is_possible { Progress::Fresh } else { Progress::Finished }.into(),
        })
    }

    /// `step` moves the indices on, if it can; `pick` turns them into a result.
    #[inline]
    fn next(
        &self,
        step: impl FnOnce(&mut [usize]) -> Option<()>,
        pick: impl FnOnce(&[usize]) -> Ref<Tuple>,
    ) -> Option<Ref<Tuple>> {
        let mut indices = self.indices.borrow_mut();
        match self.progress.replace(Progress::Finished) {
            Progress::Fresh => {}
            Progress::Running => step(&mut indices)?,
            Progress::Finished => return None,
        }
        self.progress.set(Progress::Running);
        Some(pick(&indices))
    }

    /// `spent` are arguments that make an iterator with no results.
    fn reduce(&self, class: &Class, arguments: Value, spent: Value, state: impl FnOnce(Ref<Tuple>) -> Value) -> Value {
        match self.progress.get() {
            Progress::Fresh => tuple![class, arguments],
            Progress::Running => tuple![class, arguments, state(self.indices.borrow().iter().copied().collect())],
            Progress::Finished => tuple![class, spent],
        }
    }

    fn restore(&self, state: &Value, highest: impl Fn(usize) -> usize) -> PyResult<()> {
        if self.progress.get() != Progress::Finished {
            let length = self.indices.borrow().len();
            self.indices.replace(clamped(state, length, |place| 0..=highest(place))?);
            self.progress.set(Progress::Running);
        }
        Ok(())
    }
}

fn clamped(
    state: &Value,
    length: usize,
    range: impl Fn(usize) -> std::ops::RangeInclusive<usize>,
) -> PyResult<Vec<usize>> {
    let state = state
        .downcast::<Tuple>()
        .filter(|state| state.len() == length)
        .ok_or_else(|| value_error!("invalid arguments"))?;
    let clamp = |(place, index): (usize, &Value)| {
        Ok((index.to::<isize>()?.max(0) as usize).clamp(*range(place).start(), *range(place).end()))
    };
    state.iter().enumerate().map(clamp).collect()
}

fn pick(pool: &Tuple, indices: &[usize]) -> Ref<Tuple> {
    Tuple::from_fn(indices.len(), |place| pool[indices[place]].clone())
}

fn result_length(given: isize) -> PyResult<usize> {
    usize::try_from(given).map_err(|_| value_error!("r must be non-negative"))
}

#[derive(Trace)]
pub struct Product {
    pools: Vec<Ref<Tuple>>,
    odometer: Odometer,
}

#[class("itertools.product", subclassable)]
impl Product {
    fn __new__(
        iterables: &[Value],
        #[keyword]
        #[default(1)]
        repeat: isize,
    ) -> PyResult<Self> {
        if repeat < 0 {
            return Err(value_error!("repeat argument cannot be negative"));
        }
        let length = repeat
            .checked_mul(iterables.len() as isize * 8)
            .ok_or_else(|| overflow_error!("repeat argument too large"))? as usize
            / 8;
        let pools = iterables.iter().take(length).map(to_tuple).collect::<PyResult<Vec<_>>>()?;
        let odometer = Odometer::new(length, pools.iter().all(|pool| !pool.is_empty()), |_| 0)?;
        Ok(Self { pools: pools.into_iter().cycle().take(length).collect(), odometer })
    }

    fn __next__(&self) -> Option<Ref<Tuple>> {
        let step = |indices: &mut [usize]| {
            indices.iter_mut().zip(&self.pools).rev().find_map(|(index, pool)| {
                *index = if *index + 1 < pool.len() { *index + 1 } else { 0 };
                (*index != 0).then_some(())
            })
        };
        self.odometer
            .next(step, |indices| Tuple::from_fn(indices.len(), |place| self.pools[place][indices[place]].clone()))
    }

    fn __reduce__(&self, this: &Value) -> Value {
        self.odometer.reduce(
            this.class(),
            self.pools.iter().collect::<Ref<Tuple>>().into(),
            tuple![Tuple::empty()],
            Value::from,
        )
    }

    fn __setstate__(&self, state: &Value) -> PyResult<()> {
        self.odometer.restore(state, |place| self.pools[place].len() - 1)
    }
}

/// Declares a class of combinations, in which each index exceeds the one before by at least `gap`.
macro_rules! combinations_class {
    ($class:ident, $name:literal, gap = $gap:literal) => {
        #[derive(Trace)]
        pub struct $class {
            pool: Ref<Tuple>,
            length: usize,
            odometer: Odometer,
        }

        impl $class {
            const GAP: usize = $gap;

            fn highest(&self, place: usize) -> usize {
                self.pool.len() - 1 - (self.length - 1 - place) * Self::GAP
            }
        }

        #[class($name, subclassable)]
        impl $class {
            fn __new__(#[named] iterable: &Value, r: isize) -> PyResult<Self> {
                let (pool, length) = (to_tuple(iterable)?, result_length(r)?);
                let is_possible = length == 0 || (length - 1) * Self::GAP < pool.len();
                Ok(Self { odometer: Odometer::new(length, is_possible, |place| place * Self::GAP)?, pool, length })
            }

            fn __next__(&self) -> Option<Ref<Tuple>> {
                let step = |indices: &mut [usize]| {
                    let place = (0..self.length).rfind(|&place| indices[place] < self.highest(place))?;
                    let first = indices[place] + 1;
                    indices[place..]
                        .iter_mut()
                        .enumerate()
                        .for_each(|(offset, index)| *index = first + offset * Self::GAP);
                    Some(())
                };
                self.odometer.next(step, |indices| pick(&self.pool, indices))
            }

            fn __reduce__(&self, this: &Value) -> Value {
                self.odometer.reduce(
                    this.class(),
                    tuple![&self.pool, self.length],
                    tuple![Tuple::empty(), 1],
                    Value::from,
                )
            }

            fn __setstate__(&self, state: &Value) -> PyResult<()> {
                self.odometer.restore(state, |place| self.highest(place))
            }
        }
    };
}

combinations_class!(Combinations, "itertools.combinations", gap = 1);
combinations_class!(CombinationsWithReplacement, "itertools.combinations_with_replacement", gap = 0);

#[derive(Trace)]
pub struct Permutations {
    pool: Ref<Tuple>,
    length: usize,
    /// A permutation of the whole pool, of which a result is the start.
    odometer: Odometer,
    /// For each place, how many more items it has to try.
    turns: RefCell<Vec<usize>>,
}

#[class("itertools.permutations", subclassable)]
impl Permutations {
    fn __new__(#[named] iterable: &Value, #[none] r: Option<&Value>) -> PyResult<Self> {
        let pool = to_tuple(iterable)?;
        let length = match r {
            Some(r) if r.is_int() => result_length(r.to()?)?,
            Some(_) => return Err(type_error!("Expected int as r")),
            None => pool.len(),
        };
        let turns = RefCell::new((1..=pool.len()).rev().take(length).collect());
        Ok(Self { odometer: Odometer::new(pool.len(), length <= pool.len(), |place| place)?, pool, length, turns })
    }

    fn __next__(&self) -> Option<Ref<Tuple>> {
        let step = |indices: &mut [usize]| {
            self.turns.borrow_mut().iter_mut().enumerate().rev().find_map(|(place, turns)| {
                *turns -= 1;
                if *turns != 0 {
                    indices.swap(place, indices.len() - *turns);
                    return Some(());
                }
                indices[place..].rotate_left(1);
                *turns = indices.len() - place;
                None
            })
        };
        self.odometer.next(step, |indices| pick(&self.pool, &indices[..self.length]))
    }

    fn __reduce__(&self, this: &Value) -> Value {
        let state = |indices| tuple![indices, self.turns.borrow().iter().copied().collect::<Ref<Tuple>>()];
        self.odometer.reduce(this.class(), tuple![&self.pool, self.length], tuple![Tuple::empty(), 1], state)
    }

    fn __setstate__(&self, state: &Value) -> PyResult<()> {
        let [indices, turns] = super::state_items(state)?;
        self.turns.replace(clamped(turns, self.length.min(self.pool.len()), |place| 1..=self.pool.len() - place)?);
        self.odometer.restore(indices, |_| self.pool.len() - 1)
    }
}
