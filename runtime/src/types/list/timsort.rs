//! The merge sort that Python's `sort` is specified by in practice: natural runs, extended by binary insertion, merged
//! in Powersort's order, with galloping.
//!
//! A program sees which comparisons are made when they print, fail or do not form an order, as with NaNs and sets.

/// A side that wins this many times running starts galloping, until that stops paying.
const GALLOP_THRESHOLD: usize = 7;

#[derive(Clone, Copy)]
struct Run {
    start: usize,
    length: usize,
    /// How deep in the merge tree the boundary after it lies.
    power: u32,
}

struct Sorter<'a, F> {
    items: &'a mut [usize],
    less: F,
    runs: Vec<Run>,
    threshold: usize,
    spare: Vec<usize>,
}

pub(super) fn timsort(items: &mut [usize], less: impl FnMut(usize, usize) -> bool) {
    let total = items.len();
    let shift = (usize::BITS - total.leading_zeros()).saturating_sub(6);
    let least_run = total.div_ceil(1 << shift);
    let mut sorter = Sorter { items, less, runs: Vec::new(), threshold: GALLOP_THRESHOLD, spare: Vec::new() };
    let mut start = 0;
    while start < total {
        let natural = sorter.take_run(start);
        let length = natural.max(least_run.min(total - start));
        (natural..length).for_each(|sorted| sorter.insert(start, sorted));
        sorter.push_run(start, length);
        start += length;
    }
    while let [.., _, last] = sorter.runs[..] {
        let count = sorter.runs.len();
        sorter.merge_at(count - if count > 2 && sorter.runs[count - 3].length < last.length { 3 } else { 2 });
    }
}

/// How many leading items pass a test that passes and then fails, searching outwards from `hint`.
fn gallop(items: &[usize], hint: usize, is_mirrored: bool, mut passes: impl FnMut(usize) -> bool) -> usize {
    let goes_up = passes(items[hint]);
    let limit = if goes_up { items.len() - hint } else { hint + 1 };
    let (mut near, mut far) = (0, 1);
    while far < limit && passes(items[if goes_up { hint + far } else { hint - far }]) == goes_up {
        (near, far) = (far, far * 2 + 1);
    }
    let far = far.min(limit);
    let (low, high) = if goes_up { (hint + near + 1, hint + far) } else { (hint + 1 - far, hint - near) };
    low + bisect(&items[low..high], is_mirrored, passes)
}

fn bisect(items: &[usize], is_mirrored: bool, mut passes: impl FnMut(usize) -> bool) -> usize {
    let (mut low, mut high) = (0, items.len());
    while low < high {
        let middle = low.midpoint(high - usize::from(is_mirrored));
        if passes(items[middle]) { low = middle + 1 } else { high = middle }
    }
    low
}

impl<F: FnMut(usize, usize) -> bool> Sorter<'_, F> {
    /// The length of the run that starts there, which is turned round if it strictly descends.
    fn take_run(&mut self, start: usize) -> usize {
        let items = &mut self.items[start..];
        let [first, second, ..] = *items else { return 1 };
        let descends = (self.less)(second, first);
        let length = 2 + items[1..].windows(2).take_while(|pair| (self.less)(pair[1], pair[0]) == descends).count();
        if descends {
            items[..length].reverse();
        }
        length
    }

    fn insert(&mut self, start: usize, sorted: usize) {
        let items = &mut self.items[start..=start + sorted];
        let item = items[sorted];
        let place = bisect(&items[..sorted], false, |other| !(self.less)(item, other));
        items.copy_within(place..sorted, place + 1);
        items[place] = item;
    }

    fn push_run(&mut self, start: usize, length: usize) {
        if let Some(&last) = self.runs.last() {
            // The first binary digit in which the two runs' midpoints, as fractions of the whole, differ.
            let fraction =
                |start: usize, length: usize| (((2 * start + length) as u128) << 63) / self.items.len() as u128;
            let power = (fraction(last.start, last.length) ^ fraction(start, length)).leading_zeros();
            while matches!(self.runs[..], [.., earlier, _] if earlier.power > power) {
                self.merge_at(self.runs.len() - 2);
            }
            self.runs.last_mut().into_iter().for_each(|last| last.power = power);
        }
        self.runs.push(Run { start, length, power: 0 });
    }

    fn merge_at(&mut self, at: usize) {
        let (first, second) = (self.runs[at], self.runs.remove(at + 1));
        self.runs[at].length += second.length;
        let (items, less) = (&mut self.items[first.start..second.start + second.length], &mut self.less);
        let (left, right) = items.split_at(first.length);
        // What is already in place at either end stays out of it.
        let skipped = gallop(left, 0, false, |item| !less(right[0], item));
        let Some(&greatest) = left[skipped..].last() else { return };
        let (left_length, right_length) =
            (left.len() - skipped, gallop(right, right.len() - 1, false, |item| less(item, greatest)));
        let items = &mut items[skipped..first.length + right_length];
        if left_length <= right_length {
            merge(items, left_length, false, &mut self.threshold, &mut self.spare, less);
        } else if right_length != 0 {
            items.reverse();
            merge(items, right_length, true, &mut self.threshold, &mut self.spare, &mut |left, right| {
                less(right, left)
            });
            items.reverse();
        }
    }
}

/// Merges a run of `left_length` with the longer one after it. The right one's first item is the least of all, and the
/// left one's last is the greatest. A mirrored merge gallops on the right first.
fn merge(
    items: &mut [usize],
    left_length: usize,
    is_mirrored: bool,
    threshold: &mut usize,
    spare: &mut Vec<usize>,
    less: &mut impl FnMut(usize, usize) -> bool,
) {
    spare.clear();
    spare.extend_from_slice(&items[..left_length]);
    let mut state = Merge { items, left: spare, right: left_length };
    state.take(true, 1);
    'merging: while !state.is_done() {
        let (mut wins, mut winner) = (0, false);
        while wins < *threshold {
            let is_right = less(state.items[state.right], state.left[0]);
            (wins, winner) = (if is_right == winner { wins + 1 } else { 1 }, is_right);
            if state.take(is_right, 1) {
                break 'merging;
            }
        }
        *threshold += 1;
        loop {
            *threshold -= usize::from(*threshold > 1);
            let mut longest = 0;
            for is_right in [is_mirrored, !is_mirrored] {
                let (left, right) = (state.left, &state.items[state.right..]);
                let count = if is_right {
                    gallop(right, 0, is_mirrored, |item| less(item, left[0]))
                } else {
                    gallop(left, 0, is_mirrored, |item| !less(right[0], item))
                };
                longest = longest.max(count);
                if state.take(is_right, count) || state.take(!is_right, 1) {
                    break 'merging;
                }
            }
            if longest < GALLOP_THRESHOLD {
                break;
            }
        }
        *threshold += 1;
    }
    state.take(true, state.items.len() - state.right);
    state.take(false, state.left.len());
}

struct Merge<'a> {
    items: &'a mut [usize],
    left: &'a [usize],
    /// Where the rest of the right run starts. The gap before it is as long as `left`.
    right: usize,
}

impl Merge<'_> {
    fn is_done(&self) -> bool {
        self.left.len() <= 1 || self.right == self.items.len()
    }

    /// Moves items from one side to the output, and says whether no comparison is left to make.
    #[inline(always)]
    fn take(&mut self, is_right: bool, count: usize) -> bool {
        let output = self.right - self.left.len();
        if is_right {
            self.items.copy_within(self.right..self.right + count, output);
            self.right += count;
        } else {
            self.items[output..output + count].copy_from_slice(&self.left[..count]);
            self.left = &self.left[count..];
        }
        self.is_done()
    }
}
