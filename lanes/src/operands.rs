//! A group's code in terms of values, which is what registers are given to.

use foldhash::{HashMap, HashSet};

use crate::group::Group;
use crate::job::{Source, Use};
use crate::layout::{Layout, NOWHERE};
use crate::opcode::{Instruction, Kind, Opcode, decode};
use crate::registers::Value;

pub(crate) fn code_of(group: &Group, layout: &Layout) -> (Vec<Instruction>, Vec<Value>) {
    let values = Vec::from_iter((0..group.job.operands.len()).map(|position| value(group, layout, position)));
    if group.job.population.is_some() { without_copies(group, &values) } else { (group.job.code.clone(), values) }
}

fn value(group: &Group, layout: &Layout, position: usize) -> Value {
    match group.job.operands[position].source() {
        Source::Immediate(_) if group.varies_in_operand(position) => Value::Joins(position),
        Source::Temp(index) => Value::Temp(index),
        Source::Immediate(value) => Value::Immediate(value),
        Source::Arg(index) => match (group.job.uses[index], group.job.id(index)) {
            (Use::Read | Use::Write, var) if layout.places[var as usize] == NOWHERE => Value::Local(var),
            _ => Value::Arg(index),
        },
    }
}

/// The values that must fill their registers even if all lanes agree: those that are written again, and the variables
/// that a kernel could gather, since it is quickest on plain columns.
pub(crate) fn never_invariant(code: &[Instruction], values: &[Value]) -> HashSet<Value> {
    let operands = decode(code, values).flat_map(|(opcode, operands)| operands.iter().zip(opcode.signature().kinds()));
    let columns = operands.filter(|it| matches!(it, (Value::Local(_), Kind::Gatherable))).map(|(&value, _)| value);
    columns.chain(rewritten(code, values)).collect()
}

/// The values that several instructions write.
fn rewritten(code: &[Instruction], values: &[Value]) -> HashSet<Value> {
    let mut written = HashSet::default();
    let outputs = decode(code, values).flat_map(|(opcode, operands)| &operands[..opcode.signature().outputs()]);
    outputs.copied().filter(|&output| !written.insert(output)).collect()
}

/// Copy propagation: the jobs of a population hand each other values that need never move to another register.
fn without_copies(group: &Group, values: &[Value]) -> (Vec<Instruction>, Vec<Value>) {
    let rewritten = rewritten(&group.job.code, values);
    let never_changes = |value: Value| match value {
        Value::Arg(index) => group.job.uses[index] == Use::Number,
        _ => !rewritten.contains(&value),
    };
    let (mut originals, mut code, mut kept) = (HashMap::default(), Vec::new(), Vec::new());
    for (&instruction, (opcode, operands)) in group.job.code.iter().zip(decode(&group.job.code, values)) {
        let first = kept.len();
        kept.extend(operands.iter().map(|value| *originals.get(value).unwrap_or(value)));
        match (opcode, &kept[first..]) {
            (Opcode::Copy, &[copy @ Value::Local(_), original]) if never_changes(copy) && never_changes(original) => {
                originals.insert(copy, original);
                kept.truncate(first);
            }
            _ => code.push(instruction),
        }
    }
    (code, kept)
}
