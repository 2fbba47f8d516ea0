//! What the methods of built-in types give, and what they put into their receivers.

use super::calls::Arguments;
use super::{Atom, Guesses, Origin, Place, Type};

impl Guesses<'_> {
    pub(super) fn call_native_method(&mut self, receiver: Atom, name: &str, arguments: &Arguments) -> Type {
        match receiver.general() {
            text @ (Atom::Str | Atom::Bytes | Atom::ByteArray) => self.text_method(text, name, arguments),
            Atom::Dict(origin) | Atom::Mapping(origin) => self.mapping_method(receiver, origin, name, arguments),
            Atom::Generator(function) if matches!(name, "send" | "__next__") => {
                self.write(Place::Sent(function), arguments.at(0));
                self.read(Place::Yielded(function))
            }
            Atom::Complex if name == "conjugate" => self.atom(receiver),
            Atom::Property(_) => self.atom(receiver),
            number if number.is_number() => match name {
                "bit_length" | "bit_count" => self.atom(Atom::Int),
                "is_integer" => self.atom(Atom::Bool),
                "to_bytes" => self.atom(Atom::Bytes),
                _ => Type::UNKNOWN,
            },
            _ if receiver.origin().is_some() => self.collection_method(receiver, name, arguments),
            _ => self.call_unknown(arguments),
        }
    }

    fn text_method(&mut self, text: Atom, name: &str, arguments: &Arguments) -> Type {
        let same = self.atom(text);
        match name {
            "split" | "rsplit" | "splitlines" => self.holding(Atom::List, same),
            "partition" | "rpartition" => self.record(0, &[same; 3]),
            "find" | "rfind" | "index" | "rindex" | "count" | "pop" => self.atom(Atom::Int),
            "encode" => self.atom(Atom::Bytes),
            "decode" | "hex" => self.atom(Atom::Str),
            "append" | "extend" | "insert" | "remove" | "reverse" | "clear" => self.atom(Atom::None),
            "startswith" | "endswith" => self.atom(Atom::Bool),
            "maketrans" => Type::UNKNOWN,
            "join" => {
                self.items(arguments.at(0));
                same
            }
            _ if name.starts_with("is") => self.atom(Atom::Bool),
            _ => same,
        }
    }

    fn mapping_method(&mut self, receiver: Atom, origin: Origin, name: &str, arguments: &Arguments) -> Type {
        let (mapping, none) = (self.atom(receiver), self.atom(Atom::None));
        let (keys, values) = (self.read(Place::Keys(origin)), self.read(Place::Items(origin)));
        let default = arguments.positional.get(1).copied();
        match name {
            "get" => self.join(values, default.unwrap_or(none)),
            "pop" | "__getitem__" => self.join(values, default.unwrap_or_default()),
            "setdefault" | "__setitem__" => {
                self.set_item(mapping, arguments.at(0), default.unwrap_or(none));
                if name == "setdefault" { values } else { none }
            }
            "keys" | "elements" => self.holding(Atom::Sequence, keys),
            "values" => self.holding(Atom::Sequence, values),
            "items" | "most_common" => {
                let pair = self.record(1, &[keys, values]);
                self.holding(if name == "items" { Atom::Sequence } else { Atom::List }, pair)
            }
            "popitem" => self.record(0, &[keys, values]),
            "update" => {
                self.fill_mapping(mapping, arguments);
                none
            }
            "copy" => mapping,
            _ => self.call_unknown(arguments),
        }
    }

    /// `dict.update` and `dict`, with their keywords.
    pub(super) fn fill_mapping(&mut self, mapping: Type, arguments: &Arguments) {
        self.update_mapping(mapping, arguments.at(0));
        let key = self.atom(Atom::Str);
        for &(_, value) in &arguments.keywords {
            self.set_item(mapping, key, value);
        }
    }

    fn collection_method(&mut self, receiver: Atom, name: &str, arguments: &Arguments) -> Type {
        let (collection, items) = (self.atom(receiver), self.items_of_atom(receiver));
        let added = match name {
            "append" | "appendleft" | "add" => arguments.at(0),
            "insert" => arguments.at(1),
            "extend" | "extendleft" | "update" | "symmetric_difference_update" => self.items(arguments.at(0)),
            "sort" => {
                self.apply_key(items, arguments);
                Type::NEVER
            }
            "remove" | "discard" | "clear" | "reverse" | "rotate" | "difference_update" => Type::NEVER,
            "pop" | "popleft" | "__getitem__" | "__next__" => return items,
            "index" | "count" => return self.atom(Atom::Int),
            "issubset" | "issuperset" | "isdisjoint" => return self.atom(Atom::Bool),
            "copy" | "intersection" | "difference" | "union" | "symmetric_difference" => return collection,
            "tolist" => return self.holding(Atom::List, items),
            _ => return self.call_unknown(arguments),
        };
        self.add_items(collection, added);
        self.atom(Atom::None)
    }

    pub(super) fn apply_key(&mut self, items: Type, arguments: &Arguments) {
        if let Some(key) = arguments.named("key") {
            self.call(key, &Arguments::positional(&[items]));
        }
    }
}
