//! Pickling by name, and by what `__reduce__` gives.

use nilpy_runtime::builtins::builtin;
use nilpy_runtime::exceptions::KeyError;
use nilpy_runtime::execution::Function;
use nilpy_runtime::prelude::*;

use super::PicklingError;
use super::globals::{locate, module_attribute, translate};
use super::opcode::*;
use super::save::{BATCH, Saver};

fn require(condition: bool, complaint: impl FnOnce() -> String) -> PyResult<()> {
    if condition { Ok(()) } else { Err(error!(PicklingError, "{}", complaint())) }
}

impl Saver<'_> {
    pub fn save_object(&mut self, object: &Value) -> PyResult<()> {
        let overridden = self.reducer_override.as_ref().map(|reducer| call1(reducer, object)).transpose()?;
        let reduced = match overridden.filter(|reduced| !reduced.is_not_implemented()) {
            Some(reduced) => reduced,
            None if object.class().is(Class::class()) => return self.save_class(object),
            None if object.is_a::<Function>() => return self.save_global(object, None),
            None => {
                let table = self
                    .dispatch_table
                    .clone()
                    .map_or_else(|| module_attribute("copyreg", name!("dispatch_table")), Ok)?;
                let class = object.class().as_value();
                match table
                    .exact::<Dict>()
                    .map_or_else(|| get_item(&table, &class).catch::<KeyError>(), |table| table.get(&class))?
                {
                    Some(reducer) => call1(&reducer, object)?,
                    None if object.is_a::<Class>() => return self.save_global(object, None),
                    None => call_method(object, name!("__reduce_ex__"), &[self.protocol.into()])?,
                }
            }
        };
        match reduced.base().view() {
            View::Str(name) => self.save_global(object, Some(name.to_ref())),
            View::Tuple(parts) => self.save_reduced(parts, Some(object)),
            _ => Err(error!(PicklingError, "__reduce__ must return a string or tuple")),
        }
    }

    fn save_class(&mut self, class: &Value) -> PyResult<()> {
        match [Value::NONE, Value::ELLIPSIS, Value::NOT_IMPLEMENTED]
            .into_iter()
            .find(|only| only.class().as_value().is(class))
        {
            Some(only) => self.save_reduced(&[Class::class().into(), tuple![only]], Some(class)),
            None => self.save_global(class, None),
        }
    }

    fn save_global(&mut self, object: &Value, path: Option<Ref<Str>>) -> PyResult<()> {
        let own_name = || {
            get_optional_attr(object, name!("__qualname__"))?
                .map_or_else(|| get_attr(object, name!("__name__")), Ok)?
                .to()
        };
        let path = path.map_or_else(own_name, Ok)?;
        let (module, holder) = locate(object, &path)?;
        let registry = module_attribute("copyreg", name!("_extension_registry"))?;
        if let Some(code) = registry.to::<&Dict>()?.get(&tuple![&module, &path])?.filter(|_| self.protocol >= 2) {
            let code: i32 = code.to()?;
            let (opcode, width) = if code < 0x100 {
                (EXT1, 1)
            } else if code < 0x1_0000 {
                (EXT2, 2)
            } else {
                (EXT4, 4)
            };
            self.output.put(opcode, &code.to_le_bytes()[..width]);
            return Ok(());
        }
        let last_part = || Value::from(path.to_str().rsplit('.').next());
        match holder {
            _ if self.protocol >= 4 => {
                self.save_all([module, (&path).into()].into_iter()).map(|()| self.emit(STACK_GLOBAL))?
            }
            Some(holder) => self.save_reduced(&[builtin("getattr")?, tuple![holder, last_part()]], None)?,
            None => self.save_names(module, last_part())?,
        }
        if object.tag() >= Tag::Builtin {
            self.remember(object);
        }
        Ok(())
    }

    fn save_names(&mut self, module: Value, name: Value) -> PyResult<()> {
        let tables = [name!("REVERSE_NAME_MAPPING"), name!("REVERSE_IMPORT_MAPPING")];
        let (module, name) =
            if self.pickler.fixes_imports.get() { translate(module, name, tables)? } else { (module, name) };
        let (module, name): (&Str, &Str) = (module.to()?, name.to()?);
        for (kind, text) in [("module", module), ("global", name)] {
            require(text.is_ascii() || self.protocol == 3, || {
                format!("can't pickle {kind} identifier '{text}' using pickle protocol {}", self.protocol)
            })?;
        }
        self.output.put_line(GLOBAL, format_args!("{module}\n{name}"));
        Ok(())
    }

    pub fn save_reduced(&mut self, parts: &[Value], object: Option<&Value>) -> PyResult<()> {
        require((2..=6).contains(&parts.len()), || {
            "tuple returned by __reduce__ must contain 2 through 6 elements".into()
        })?;
        let [state, items, entries, setter] = [2, 3, 4, 5].map(|at| parts.get(at).and_then(Value::non_none));
        require(is_callable(&parts[0]), || "first item of the tuple returned by __reduce__ must be callable".into())?;
        require(parts[1].is_a::<Tuple>(), || "second item of the tuple returned by __reduce__ must be a tuple".into())?;
        let checks = [
            ("fourth", items, is_iterator as fn(&Value) -> bool, "an iterator"),
            ("fifth", entries, is_iterator, "an iterator"),
            ("sixth", setter, is_callable, "a function"),
        ];
        for (place, part, is_right, wanted) in checks {
            let given = || part.map(Value::type_name).unwrap_or_default();
            require(part.is_none_or(is_right), || {
                format!("{place} element of the tuple returned by __reduce__ must be {wanted}, not {}", given())
            })?;
        }
        self.save_call(&parts[0], parts[1].to()?, object)?;
        object.into_iter().for_each(|object| self.settle(object));
        items.map(|items| self.save_items(items, false)).transpose()?;
        entries.map(|entries| self.save_items(entries, true)).transpose()?;
        match (state, setter) {
            (None, _) => Ok(()),
            (Some(state), None) => self.save(state).map(|()| self.emit(BUILD)),
            (Some(state), Some(setter)) => self
                .save_all([setter.clone(), object.into(), state.clone()].into_iter())
                .map(|()| self.output.put(TUPLE2, &[REDUCE, POP])),
        }
    }

    fn save_call(&mut self, callee: &Value, arguments: &Tuple, object: Option<&Value>) -> PyResult<()> {
        let name = if self.protocol >= 2 { get_optional_attr(callee, name!("__name__"))? } else { None };
        let (values, opcode) = match (name.as_ref().and_then(Value::downcast).and_then(Str::as_ascii), &arguments[..]) {
            (Some("__newobj__"), []) => return Err(error!(PicklingError, "__newobj__ arglist is empty")),
            (Some("__newobj__"), [class, rest @ ..]) => {
                require(class.is_a::<Class>(), || "args[0] from __newobj__ args is not a type".into())?;
                let is_right =
                    object.map_or(Ok(true), |object| get_attr(object, name!("__class__")).map(|own| own.is(class)))?;
                require(is_right, || "args[0] from __newobj__ args has the wrong class".into())?;
                (vec![class.clone(), Tuple::from_slice(rest).into()], NEWOBJ)
            }
            (Some("__newobj_ex__"), all @ [class, positional, keywords]) => {
                for (place, part, wanted) in [
                    ("first", class, Class::class()),
                    ("second", positional, Tuple::class()),
                    ("third", keywords, Dict::class()),
                ] {
                    let wanted_name = || if wanted.is(Class::class()) { "class".into() } else { wanted.full_name() };
                    require(part.is_instance_of(wanted), || {
                        format!(
                            "{place} item from NEWOBJ_EX argument tuple must be a {}, not {}",
                            wanted_name(),
                            part.type_name()
                        )
                    })?;
                }
                if self.protocol >= 4 {
                    (all.to_vec(), NEWOBJ_EX)
                } else {
                    let bound = [&[get_attr(class, name!("__new__"))?, class.clone()], &positional.to::<&Tuple>()?[..]]
                        .concat();
                    (
                        vec![
                            call_with_dict(
                                &module_attribute("functools", name!("partial"))?,
                                &bound,
                                keywords.downcast(),
                            )?,
                            tuple![],
                        ],
                        REDUCE,
                    )
                }
            }
            (Some("__newobj_ex__"), other) => {
                return Err(error!(
                    PicklingError,
                    "length of the NEWOBJ_EX argument tuple must be exactly 3, not {}",
                    other.len()
                ));
            }
            _ => (vec![callee.clone(), arguments.into()], REDUCE),
        };
        self.save_all(values.into_iter()).map(|()| self.emit(opcode))
    }

    /// Adds an iterable's items to the list, or its pairs to the dict, that was just saved.
    pub fn save_items(&mut self, iterable: &Value, are_pairs: bool) -> PyResult<()> {
        let (one, many) = if are_pairs { (SETITEM, SETITEMS) } else { (APPEND, APPENDS) };
        let (mut items, size) = (iterate(iterable)?.peekable(), if self.protocol == 0 { 1 } else { BATCH });
        while let Some(first) = items.next() {
            let is_alone = size == 1 || items.peek().is_none();
            self.output.bytes.extend((!is_alone).then_some(MARK));
            for item in std::iter::once(first).chain(items.by_ref().take(size - 1)) {
                let item = item?;
                match item.downcast::<Tuple>() {
                    _ if !are_pairs => self.save(&item)?,
                    Some(pair) if pair.len() == 2 => self.save_all(pair.iter().cloned())?,
                    _ => return Err(type_error!("dict items iterator must return 2-tuples")),
                }
            }
            self.emit(if is_alone { one } else { many });
        }
        Ok(())
    }
}
