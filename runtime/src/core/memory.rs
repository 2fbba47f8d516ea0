//! Copying and comparing bytes. Most strings and lists are short, and for those a call costs more than the work.

/// # Safety
/// As for `copy_nonoverlapping`.
#[inline(always)]
pub(super) unsafe fn copy_bytes(source: *const u8, target: *mut u8, count: usize) {
    // SAFETY: the caller's promise. Two pieces that overlap cover any count from one piece's size to twice that.
    unsafe {
        let both_ends = |size: usize| {
            target.copy_from_nonoverlapping(source, size);
            target.add(count - size).copy_from_nonoverlapping(source.add(count - size), size);
        };
        match count {
            0 => {}
            1 => both_ends(1),
            2..4 => both_ends(2),
            4..8 => both_ends(4),
            8..=16 => both_ends(8),
            _ => target.copy_from_nonoverlapping(source, count),
        }
    }
}

#[inline(always)]
pub(super) fn same_bytes(left: &[u8], right: &[u8]) -> bool {
    fn ends_agree<const N: usize>(left: &[u8], right: &[u8]) -> bool {
        (left.first_chunk::<N>() == right.first_chunk()) & (left.last_chunk::<N>() == right.last_chunk())
    }
    match left.len() {
        length if length != right.len() => false,
        0..2 => left.first() == right.first(),
        2..4 => ends_agree::<2>(left, right),
        4..8 => ends_agree::<4>(left, right),
        8..=16 => ends_agree::<8>(left, right),
        _ => left == right,
    }
}

pub(super) const FEW_WORDS: usize = 9;

/// Always makes as many moves, repeating the first, since no processor could predict where a loop would end.
///
/// # Safety
/// The count is in `1..=FEW_WORDS`. The words are valid to read, `step` apart, and to write.
#[inline(always)]
pub(super) unsafe fn copy_few_words(source: *const u64, step: isize, target: *mut u64, count: usize) {
    for at in (0..FEW_WORDS).map(|at| std::hint::select_unpredictable(at < count, at, 0)) {
        // SAFETY: the caller's promise. The words were often just stored one by one, and a wider load would wait.
        unsafe { target.add(at).write(source.offset(at as isize * step).read_volatile()) };
    }
}

/// # Safety
/// As for `copy_nonoverlapping`.
#[inline(always)]
pub(super) unsafe fn copy_words(source: *const u64, target: *mut u64, count: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        match count {
            1..=FEW_WORDS => copy_few_words(source, 1, target, count),
            _ => target.copy_from_nonoverlapping(source, count),
        }
    }
}
