//! `_heapq`.

use nilpy_runtime::prelude::*;

/// A list kept as a heap: of the least item, or with `MAX` of the greatest.
struct Heap<'a, const MAX: bool>(&'a List);

impl<const MAX: bool> Heap<'_, MAX> {
    #[inline]
    fn precedes(&self, first: usize, second: usize) -> PyResult<bool> {
        let length = self.0.len();
        let result = if MAX { self.0.is_less(second, first)? } else { self.0.is_less(first, second)? };
        if self.0.len() == length { Ok(result) } else { Err(runtime_error!("list changed size during iteration")) }
    }

    fn raise(&self, top: usize, mut at: usize) -> PyResult<()> {
        while at > top && self.precedes(at, (at - 1) / 2)? {
            self.0.swap(at, (at - 1) / 2);
            at = (at - 1) / 2;
        }
        Ok(())
    }

    /// Takes the item all the way down and then back up, which needs fewer comparisons than stopping on the way.
    fn sink(&self, top: usize) -> PyResult<()> {
        let (length, mut at) = (self.0.len(), top);
        while at < length / 2 {
            let left = 2 * at + 1;
            let child = left + usize::from(left + 1 < length && !self.precedes(left, left + 1)?);
            self.0.swap(at, child);
            at = child;
        }
        self.raise(top, at)
    }

    fn replace(&self, item: Value) -> PyResult {
        if self.0.is_empty() {
            return Err(index_error!("index out of range"));
        }
        let first = self.0.replace(0, item);
        self.sink(0).map(|()| first)
    }

    fn pop(&self) -> PyResult {
        let last = self.0.pop().ok_or_else(|| index_error!("index out of range"))?;
        if self.0.is_empty() { Ok(last) } else { self.replace(last) }
    }

    fn build(&self) -> PyResult<()> {
        (0..self.0.len() / 2).rev().try_for_each(|top| self.sink(top))
    }
}

pub struct Heapq;

#[module("_heapq")]
impl Heapq {
    fn heappush(heap: &List, item: Value) -> PyResult<()> {
        heap.push(item);
        Heap::<false>(heap).raise(0, heap.len() - 1)
    }

    fn heappop(heap: &List) -> PyResult {
        Heap::<false>(heap).pop()
    }

    fn heapreplace(heap: &List, item: Value) -> PyResult {
        Heap::<false>(heap).replace(item)
    }

    fn heappushpop(heap: &List, item: Value) -> PyResult {
        if heap.get(0).map_or(Ok(false), |first| less(&first, &item))? {
            Self::heapreplace(heap, item)
        } else {
            Ok(item)
        }
    }

    fn heapify(heap: &List) -> PyResult<()> {
        Heap::<false>(heap).build()
    }

    fn _heappop_max(heap: &List) -> PyResult {
        Heap::<true>(heap).pop()
    }

    fn _heapreplace_max(heap: &List, item: Value) -> PyResult {
        Heap::<true>(heap).replace(item)
    }

    fn _heapify_max(heap: &List) -> PyResult<()> {
        Heap::<true>(heap).build()
    }
}
