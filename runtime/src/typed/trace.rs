//! With `NILPY_TRACE_EXITS` set, reports the exits that are taken often: each is a wrong guess, or an exception.

use nilpy_abi::plan::Exit;
use nilpy_ir::core::Point;

pub fn note(exit: &Exit, times: u32, has_raised: bool) {
    if times < 1000
        || !times.is_power_of_two()
        || times.trailing_zeros() % 4 != 2
        || std::env::var_os("NILPY_TRACE_EXITS").is_none()
    {
        return;
    }
    let place = |frame: &nilpy_abi::plan::Frame| {
        let routine = super::exits::routine_of(frame);
        format!("{}:{} (point {})", routine.code.qualified_name, routine.line(Point(frame.point)), frame.point)
    };
    let frames: Vec<String> = exit.frames.iter().map(place).collect();
    let stage = if has_raised {
        "raising"
    } else if exit.result.is_some() {
        "after"
    } else {
        "before"
    };
    eprintln!("exit {times}x {:?} {stage} {}", exit.cause, frames.join(" > "));
}
