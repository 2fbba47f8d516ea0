//! Which paths merge before an instruction. Those that know something which it can use have their own copies of it.

use nilpy_ir::core::{Op, Point, Reg};

use super::Specialiser;
use super::data::Static;
use super::state::{Content, Kind, Path, Slot, Val};
use crate::program::Site;

/// A method's arguments are evaluated once for each receiver, if that takes no more instructions than this.
const MOST_BEFORE_CALL: u32 = 5;

/// So many instructions may compute the name for a `getattr`.
const MOST_BEFORE_LOOKUP: u32 = 10;

/// Paths that know the same merge.
#[derive(PartialEq)]
struct Knowledge {
    /// What the next call is of, unless all paths agree.
    callee: Option<Static>,
    /// The classes and strings from which a name is being computed.
    names: Vec<Static>,
    /// It has a float wherever any path has one, so its arithmetic needs no tags.
    has_floats: bool,
}

impl Specialiser<'_, '_> {
    /// Merges the paths into as few as are worth having at the current point.
    pub(super) fn regroup(&mut self, mut paths: Vec<Path>) -> Vec<Path> {
        if paths.len() <= 1 {
            return paths;
        }
        paths.iter_mut().for_each(|path| self.on(path, Self::drop_dead));
        let floats = uneven_floats(&paths);
        // Merging would leave it to the runtime, as if it could overflow.
        paths.retain_mut(|path| self.on(path, |s| floats.iter().try_for_each(|&slot| s.evaluate(slot)).is_some()));

        let called = self.called_soon(self.site()).map(|register| self.register(register));
        let callee_of = |path: &Path| known_callee(path, called?);
        let splits_callees = paths.iter().any(|path| callee_of(path) != callee_of(&paths[0]));
        let (splits_floats, splits_names) = (!floats.is_empty() && self.is_light(self.site()), self.looks_up_soon());
        let mut groups: Vec<(Knowledge, Vec<Path>)> = Vec::new();
        for path in paths {
            let callee = callee_of(&path).filter(|_| splits_callees);
            let kind = Knowledge {
                callee,
                names: if splits_names {
                    path.slots[self.frame().base..].iter().filter_map(name_in).collect()
                } else {
                    Vec::new()
                },
                has_floats: splits_floats && callee.is_none() && floats.iter().all(|&slot| is_float(&path, slot)),
            };
            match groups.iter_mut().find(|(other, _)| *other == kind) {
                Some((_, group)) => group.push(path),
                None => groups.push((kind, vec![path])),
            }
        }
        groups.into_iter().filter_map(|(_, group)| self.merge(group).map(|()| self.take_path())).collect()
    }

    /// The callee of the call that is at the site, or has only a few light instructions before it.
    pub(super) fn called_soon(&self, from: Site) -> Option<Reg> {
        for site in (0..=MOST_BEFORE_CALL).map(|ahead| Site { point: Point(from.point.0 + ahead), ..from }) {
            match self.program.instruction(site)?.op {
                Op::Call { callee, .. } => return callee.register(),
                _ if self.is_light(site) => {}
                _ => break,
            }
        }
        None
    }

    /// Whether this instruction, or one shortly after it in its block, looks an attribute up by a computed name.
    pub(super) fn looks_up_soon(&self) -> bool {
        let (from, lookups) = (self.site(), &self.guesses.functions[self.frame().function.index()].named_lookups);
        let ahead = (0..=MOST_BEFORE_LOOKUP).map(|ahead| Site { point: Point(from.point.0 + ahead), ..from });
        !lookups.is_empty()
            && ahead
                .take_while(|&site| self.program.instruction(site).is_some())
                .any(|site| lookups.contains(&site.point))
    }

    /// Whether there is an instruction at the site that takes little code.
    fn is_light(&self, site: Site) -> bool {
        let calls_user_code = self.guesses.functions[site.function.index()].callees.contains_key(&site.point);
        !calls_user_code
            && self.program.instruction(site).is_some_and(|inst| {
                matches!(
                    inst.op,
                    Op::Move(_)
                        | Op::LoadGlobal(_)
                        | Op::LoadCell(_)
                        | Op::GetAttr { .. }
                        | Op::GetItem { .. }
                        | Op::Unary(..)
                        | Op::Binary { .. }
                        | Op::Compare { .. }
                        | Op::Is { .. }
                        | Op::Build(..)
                )
            })
    }
}

fn known_callee(path: &Path, slot: Slot) -> Option<Static> {
    match path[slot].content {
        Content::Static(known) => Some(known),
        Content::Virtual(id) if path.virtuals[&id].kind == Kind::Method => known_callee(path, Slot::Field(id, 0)),
        _ => None,
    }
}

fn name_in(value: &Val) -> Option<Static> {
    if let Content::Static(known @ (Static::Class(_) | Static::Text(_))) = value.content { Some(known) } else { None }
}

fn is_float(path: &Path, slot: Slot) -> bool {
    matches!(path[slot].content, Content::Float(_))
}

/// The slots that hold a float on some paths, and something else on others.
fn uneven_floats(paths: &[Path]) -> Vec<Slot> {
    let is_uneven = |&slot: &Slot| paths.iter().any(|path| is_float(path, slot) != is_float(&paths[0], slot));
    (0..paths[0].slots.len()).map(Slot::Stack).filter(is_uneven).collect()
}
