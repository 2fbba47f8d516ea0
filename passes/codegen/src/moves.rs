//! Moves several values at once, into the registers of a call or out of them.

use crate::{Encoder, Place};

/// Each pair is a destination and its source. No place in the frame is both.
pub fn in_parallel<E: Encoder>(encoder: &mut E, mut moves: Vec<(Place, Place)>) {
    moves.retain(|(dst, source)| dst != source);
    // Copies within the frame need the scratch register, so they go before it is used to break a cycle.
    moves.sort_by_key(|(dst, _)| matches!(dst, Place::Register(_)));
    while let Some(&(first, _)) = moves.first() {
        let is_free = |dst: Place| moves.iter().all(|&(_, source)| source != dst);
        if let Some(ready) = moves.iter().position(|&(dst, _)| is_free(dst)) {
            let (dst, source) = moves.remove(ready);
            encoder.copy(dst, source);
        } else if let Place::Register(blocked) = first {
            let scratch = Place::Register(E::CONVENTION.scratch(blocked.class));
            encoder.copy(scratch, first);
            moves.iter_mut().filter(|(_, source)| *source == first).for_each(|(_, source)| *source = scratch);
        } else {
            unreachable!("only registers form cycles");
        }
    }
}
