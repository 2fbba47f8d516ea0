//! What the core IR's intrinsics, and `yield from`, give.

use nilpy_ir::core::Intrinsic;

use super::calls::Arguments;
use super::{Atom, Guesses, Place, Type};

impl Guesses<'_> {
    pub(super) fn intrinsic(&mut self, which: Intrinsic, operands: &[Type]) -> Type {
        match which {
            Intrinsic::ListExtend | Intrinsic::SetUpdate => {
                let items = self.items(operands[1]);
                self.add_items(operands[0], items);
                self.atom(Atom::None)
            }
            Intrinsic::DictUpdate | Intrinsic::MergeKeywords => {
                self.update_mapping(operands[0], operands[1]);
                self.atom(Atom::None)
            }
            Intrinsic::ListToTuple => self.collect(Atom::Tuple, operands[0]),
            Intrinsic::Super => self.atom(Atom::Super(self.site.function)),
            Intrinsic::Index | Intrinsic::Length => self.atom(Atom::Int),
            Intrinsic::IsSequence | Intrinsic::IsMapping | Intrinsic::ExceptionMatches => self.atom(Atom::Bool),
            Intrinsic::MatchClass => self.match_class(operands),
            Intrinsic::YieldFromIterator => self.for_atoms(operands[0], |g, atom| {
                let items = g.items_of_atom(atom);
                let iterator = if let Atom::Generator(_) = atom { atom } else { g.container(Atom::Sequence, 0, items) };
                // An instance's `__iter__` may well be a generator.
                let (iterator, own) = (g.atom(iterator), g.atom(atom));
                let own = g.special(own, "__iter__", &[]);
                g.join(iterator, own)
            }),
            Intrinsic::Awaitable => operands[0],
            Intrinsic::EnterMethod => self.get_attribute(operands[0], "__enter__".into()),
            Intrinsic::ExitMethod => self.get_attribute(operands[0], "__exit__".into()),
            Intrinsic::CallExit => self.call(operands[0], &Arguments::positional(&[Type::UNKNOWN; 3])),
            _ => Type::UNKNOWN,
        }
    }

    pub(super) fn delegate(&mut self, inner: Type) -> Type {
        let (outer, items) = (self.site.function, self.items(inner));
        self.write(Place::Yielded(outer), items);
        self.for_atoms(inner, |g, atom| match atom {
            Atom::Generator(inner) => {
                let sent = g.read(Place::Sent(outer));
                g.write(Place::Sent(inner), sent);
                g.read(Place::Returned(inner))
            }
            _ => Type::UNKNOWN,
        })
    }
}
