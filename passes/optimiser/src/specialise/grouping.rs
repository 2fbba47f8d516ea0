//! Which paths merge before an instruction. Those that know something which it can use have their own copies of it.

use nilpy_ir::core::{Collection, Op, Point, Reg};

use super::Specialiser;
use super::data::Static;
use super::state::{Content, Path, Slot};
use crate::program::Site;

/// A method's arguments are evaluated once for each receiver, if that takes no more instructions than this.
const MOST_BEFORE_CALL: u32 = 5;

/// Paths of the same kind merge.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// It knows what the next call is of.
    Calling(Static),
    /// It has a float wherever any path has one, so its arithmetic needs no tags.
    Floating,
    Other,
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

        let callee = self.method_called_soon(self.site()).map(|register| self.register(register));
        let splits_floats = !floats.is_empty() && self.is_light(self.site());
        let mut groups: Vec<(Kind, Vec<Path>)> = Vec::new();
        for path in paths {
            let kind = match callee.map(|callee| path[callee].content) {
                Some(Content::Static(known)) => Kind::Calling(known),
                _ if splits_floats && floats.iter().all(|&slot| is_float(&path, slot)) => Kind::Floating,
                _ => Kind::Other,
            };
            match groups.iter_mut().find(|(other, _)| *other == kind) {
                Some((_, group)) => group.push(path),
                None => groups.push((kind, vec![path])),
            }
        }
        groups.into_iter().filter_map(|(_, group)| self.merge(group).map(|()| self.take_path())).collect()
    }

    /// The callee of the method call that is at the site, or has only a few light instructions before it.
    pub(super) fn method_called_soon(&self, from: Site) -> Option<Reg> {
        for site in (0..=MOST_BEFORE_CALL).map(|ahead| Site { point: Point(from.point.0 + ahead), ..from }) {
            match self.program.instruction(site)?.op {
                Op::Call { callee, receiver: Some(_), .. } => return callee.register(),
                _ if self.is_light(site) => {}
                _ => break,
            }
        }
        None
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
                        | Op::Build(Collection::Tuple, _)
                )
            })
    }
}

fn is_float(path: &Path, slot: Slot) -> bool {
    matches!(path[slot].content, Content::Float(_))
}

/// The slots that hold a float on some paths, and something else on others.
fn uneven_floats(paths: &[Path]) -> Vec<Slot> {
    let is_uneven = |&slot: &Slot| paths.iter().any(|path| is_float(path, slot) != is_float(&paths[0], slot));
    (0..paths[0].slots.len()).map(Slot::Stack).filter(is_uneven).collect()
}
