//! Removes the block parameters that the specialiser made in vain: those that always get the same value, and those
//! that nothing needs.

use la_arena::ArenaMap;
use nilpy_ir::graph::BlockId;
use nilpy_ir::machine::{Function, Inst, Operand, Terminator, Uses, Value};

pub fn run(function: &mut Function) {
    let mut is_reachable = vec![false; function.graph.len()];
    function.graph.reverse_postorder().into_iter().for_each(|id| is_reachable[id.index()] = true);
    for (block, _) in function.graph.blocks_mut().zip(&is_reachable).filter(|(_, reachable)| !**reachable) {
        block.insts.clear();
        block.end = Terminator::Unreachable;
    }
    let arguments = arguments_by_parameter(function);
    let same = redundant_parameters(&arguments);
    let resolve = |mut value: Value| {
        while let Some(&other) = same.get(value) {
            value = other;
        }
        value
    };
    for block in function.graph.blocks_mut() {
        block.insts.iter_mut().for_each(|inst| inst.rename_uses(resolve));
        block.end.rename_uses(resolve);
    }
    function.exits.values_mut().flat_map(|exit| &mut exit.values).for_each(|value| *value = resolve(*value));
    remove_unneeded(function);
}

fn arguments_by_parameter(function: &Function) -> ArenaMap<Value, Vec<Operand>> {
    let mut arguments = ArenaMap::<Value, Vec<Operand>>::default();
    for edge in function.graph.iter().flat_map(|(_, block)| block.end.edges()) {
        for (&parameter, &argument) in function.graph[edge.target].head.parameters.iter().zip(&edge.arguments) {
            arguments.entry(parameter).or_default().push(argument);
        }
    }
    arguments
}

/// Maps each parameter that only ever gets one other value to that value.
fn redundant_parameters(arguments: &ArenaMap<Value, Vec<Operand>>) -> ArenaMap<Value, Value> {
    let mut same = ArenaMap::<Value, Value>::default();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (parameter, arguments) in arguments.iter() {
            let resolved = arguments.iter().map(|&argument| match argument {
                Operand::Value(value) => std::iter::successors(Some(value), |&value| same.get(value).copied()).last(),
                Operand::Constant(_) => None,
            });
            let mut others = resolved.filter(|&value| value != Some(parameter));
            let only = others.next().flatten().filter(|&first| others.all(|other| other == Some(first)));
            if let (Some(only), false) = (only, same.contains_idx(parameter)) {
                same.insert(parameter, only);
                changed = true;
            }
        }
    }
    same
}

fn remove_unneeded(function: &mut Function) {
    let arguments = arguments_by_parameter(function);
    let mut definitions = ArenaMap::<Value, &Inst>::default();
    let mut pending = Vec::new();
    for (_, block) in function.graph.iter() {
        for inst in &block.insts {
            if inst.has_effect() {
                inst.each_use(&mut |value| pending.push(value));
            } else {
                definitions.extend(inst.definitions().iter().map(|&value| (value, inst)));
            }
        }
        let mut end = block.end.clone();
        end.edges_mut().into_iter().for_each(|edge| edge.arguments.clear());
        end.each_use(&mut |value| pending.push(value));
        let exits = block.insts.iter().filter_map(Inst::exit).chain(block.end.exit());
        pending.extend(exits.flat_map(|exit| &function.exits[exit].values));
    }
    let mut needed = ArenaMap::<Value, ()>::default();
    while let Some(value) = pending.pop() {
        if needed.insert(value, ()).is_none() {
            definitions.get(value).iter().for_each(|inst| inst.each_use(&mut |value| pending.push(value)));
            arguments.get(value).iter().for_each(|arguments| arguments.each_use(&mut |value| pending.push(value)));
        }
    }

    let kept: Vec<Vec<bool>> = (function.graph.iter())
        .map(|(id, block)| {
            block.head.parameters.iter().map(|&value| id == BlockId::ENTRY || needed.contains_idx(value)).collect()
        })
        .collect();
    fn keep<T>(items: &mut Vec<T>, kept: &[bool]) {
        let mut kept = kept.iter();
        items.retain(|_| kept.next() == Some(&true));
    }
    for (block, own) in function.graph.blocks_mut().zip(&kept) {
        keep(&mut block.head.parameters, own);
        block
            .insts
            .retain(|inst| inst.has_effect() || inst.definitions().iter().any(|&value| needed.contains_idx(value)));
        block.end.edges_mut().into_iter().for_each(|edge| keep(&mut edge.arguments, &kept[edge.target.index()]));
    }
}
