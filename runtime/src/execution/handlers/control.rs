//! The handlers for loops, suspension and the ends of blocks.

use nilpy_abi::Flow;

use crate::core::state::{THREAD, poll};
use crate::execution::generators::{self, Step};
use crate::execution::site::{Operand, Site, data};
use crate::execution::{Frame, operations};
use crate::prelude::*;

#[inline(always)]
fn start<const N: usize>(frame: &Frame, site: &Site, state: [Value; 3]) {
    data!(site, Register(first));
    frame.release_all(&site.operands[..N]);
    state.into_iter().zip(0..).for_each(|(part, index)| frame.at(first.plus(index)).set(Some(part)));
}

#[inline(always)]
pub fn iter_start(frame: &Frame, site: &Site) -> PyResult<()> {
    operations::start_iteration(frame.operand(site, 0)).map(|state| start::<1>(frame, site, state))
}

#[inline(always)]
pub fn reversed_start(frame: &Frame, site: &Site) -> PyResult<()> {
    operations::start_reversed(frame.operand(site, 0)).map(|state| start::<1>(frame, site, state))
}

#[inline(always)]
pub fn range_start(frame: &Frame, site: &Site) -> PyResult<()> {
    let [first, stop, step] = [0, 1, 2].map(|index| frame.operand(site, index));
    operations::start_range(first, stop, step).map(|state| start::<3>(frame, site, state))
}

#[inline(always)]
pub fn iter_next(frame: &Frame, site: &Site) -> PyResult<()> {
    data!(site, Register(first));
    let [source, cursor, step] = [0, 1, 2].map(|index| frame.get(Operand::borrowing(first.plus(index))));
    let item = if cursor.is_none() {
        operations::next_item(source)?
    } else {
        let (cursor, step) = (cursor.payload() as i64, step.payload() as i64);
        frame.at(first.plus(1)).set(Some(Value::int(cursor.wrapping_add(step))));
        operations::item_at(source, cursor, step)
    };
    item.into_iter().for_each(|item| frame.put(site, item));
    Ok(())
}

#[inline(always)]
pub fn yield_value(frame: &Frame, site: &Site) -> Flow {
    frame.result.set(Some(frame.take(site.operands[0])));
    Flow::Yielded
}

/// Only starts the iterator: the generator passes on what is sent later without running its frame.
#[inline(always)]
pub fn delegate(frame: &Frame, site: &Site) -> PyResult<Flow> {
    Ok(match generators::send_to(frame.operand(site, 0), Value::NONE)? {
        Step::Yielded(item) => {
            frame.result.set(Some(item));
            Flow::Yielded
        }
        Step::Returned(result) => {
            frame.put(site, result);
            Flow::Next
        }
    })
}

#[inline(always)]
fn choose(frame: &Frame, site: &Site, condition: bool) -> Flow {
    data!(site, Branch { then, otherwise, .. });
    frame.advance(if condition { *then } else { *otherwise });
    Flow::Jumped
}

#[inline(always)]
pub fn jump(frame: &Frame, site: &Site) -> Flow {
    choose(frame, site, true)
}

#[inline(always)]
pub fn branch(frame: &Frame, site: &Site) -> Flow {
    choose(frame, site, frame.take(site.operands[0]).payload() != 0)
}

#[inline(always)]
pub fn branch_set(frame: &Frame, site: &Site) -> Flow {
    data!(site, Branch { register: Some(register), .. });
    choose(frame, site, frame.at(*register).is_set())
}

#[inline(always)]
pub fn return_value(frame: &Frame, site: &Site) -> Flow {
    frame.result.set(Some(frame.take(site.operands[0])));
    Flow::Returned
}

#[inline(always)]
pub fn raise(frame: &Frame, site: &Site) -> Flow {
    data!(site, Flag(has_cause));
    let Raised = operations::raise(frame.operand(site, 0), has_cause.then(|| frame.operand(site, 1)));
    Flow::Raised
}

#[inline(always)]
pub fn raise_again(_: &Frame, _: &Site) -> PyResult<Flow> {
    let exception = THREAD.current_exception().ok_or_else(|| runtime_error!("No active exception to reraise"))?;
    let Raised = exceptions::restore_exception(exception);
    Ok(Flow::Reraised)
}

#[inline(always)]
pub fn reraise(frame: &Frame, site: &Site) -> Flow {
    let Raised = exceptions::restore_exception(frame.take(site.operands[0]));
    Flow::Reraised
}

/// For a generic body, at a loop header where a request waits.
#[inline(always)]
pub fn safe_point(_: &Frame, _: &Site) -> PyResult<()> {
    poll()
}

/// For a generic body, at an entry of its typed body. `Jumped` is for the interpreter to go on somewhere else.
extern "C" fn enter_typed(frame: &Frame, site: &Site) -> Flow {
    frame.set_site(site);
    match crate::typed::enter(frame) {
        Flow::Next if std::ptr::eq(frame.site(), site) => Flow::Next,
        Flow::Next => Flow::Jumped,
        flow => flow,
    }
}

nilpy_abi::export!(enter_typed);
