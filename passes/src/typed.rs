//! Compiles the typed bodies of the user's modules.

use nilpy_abi::plan::{self, CodeRef, Tables};
use nilpy_abi::primitive::Primitive;
use nilpy_codegen::Object;
use nilpy_ir::machine;
use nilpy_link::Image;
use nilpy_optimiser::{Addresses, Optimised, UserModule};
use rayon::prelude::*;

use crate::program::{Content, Program};
use crate::{Mode, Options, Toolchain};

#[derive(Default)]
pub struct Typed {
    pub bodies: Vec<Object>,
    /// An encoded `plan::Tables`, or nothing.
    pub tables: Vec<u8>,
    /// The codes whose generic bodies can hand their frames over.
    pub take_frames: Vec<CodeRef>,
}

pub fn user_modules(program: &Program) -> Vec<UserModule<'_>> {
    let module = |(index, core)| UserModule { index, core, is_package: program.modules[index as usize].is_package };
    program.user_modules().map(module).collect()
}

pub fn optimise(program: &Program, options: &Options) -> Option<Optimised> {
    (options.mode == Mode::Optimised).then_some(())?;
    let library = || {
        (0..).zip(&program.modules).filter_map(|(index, module)| match &module.content {
            Content::Library(bytes) => Some((index, module, bytes)),
            _ => None,
        })
    };
    let load = |name: &str| {
        let (index, module, bytes) = library().find(|(_, module, _)| module.name == name)?;
        Some((index, crate::module::library_core(bytes, module, options.mode)?))
    };
    let names: Vec<&str> = library().map(|(_, module, _)| module.name.as_str()).collect();
    let settings = nilpy_optimiser::Options { fail_guards: options.check, ..options.optimiser.clone() };
    let optimised = nilpy_optimiser::optimise(&user_modules(program), &names, load, &settings);
    if options.verifies() {
        optimised
            .functions
            .iter()
            .try_for_each(|function| function.verify())
            .unwrap_or_else(|problem| panic!("invalid typed IR in {problem}"));
    }
    (!optimised.functions.is_empty()).then_some(optimised)
}

/// Gives the functions their addresses in the image, and the address of their data.
pub fn lower(optimised: &mut Optimised, image: &mut Image) -> (Vec<machine::Function>, u64) {
    let primitives: Vec<u64> = Primitive::ALL.iter().map(|primitive| image.symbol(primitive.symbol())).collect();
    let addresses = Addresses {
        data: image.reserve(optimised.data_bytes as usize),
        state: image.symbol(nilpy_abi::primitive::STATE),
        primitives: &primitives,
    };
    let functions = std::mem::take(&mut optimised.functions).into_par_iter();
    (functions.map(|function| nilpy_optimiser::lower(function, &addresses)).collect(), addresses.data)
}

pub fn compile(mut optimised: Optimised, image: &mut Image, options: &Options, toolchain: &Toolchain) -> Typed {
    let (functions, data_address) = lower(&mut optimised, image);
    let with_frames = optimised.plan.functions.iter().filter(|function| function.body.is_some());
    let take_frames = with_frames.map(|function| function.code).collect();
    let tables =
        Tables { plan: optimised.plan, data_address, exits: optimised.exits.iter().map(Vec::as_slice).collect() };
    Typed {
        bodies: functions.into_par_iter().map(|function| toolchain.compile(function, options)).collect(),
        tables: plan::encode(&tables),
        take_frames,
    }
}
