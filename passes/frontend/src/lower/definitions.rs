//! Lowers `def`, `lambda` and `class`.

use nilpy_ir::core::{CodeId, Collection, Op, Operand, Parameters};
use rustpython_parser::ast::{self, Expr, Ranged};

use super::calls::plain_call;
use super::{Destination, Lowering, Outline, lower_code};
use crate::error::Result;
use crate::scopes::ScopeId;
use crate::syntax::unparse;
use crate::syntax::walk::{self, Definition};

impl<'t> Lowering<'t, '_> {
    pub fn definition(&mut self, node: &Definition<'t>) -> Result {
        let decorators = self.values(node.decorators)?;
        let outline = Outline {
            doc: self.docstring(node.body),
            ..Outline::new(
                self.unit.scopes.at(node.range),
                node.decorators.first().map_or(node.range.start(), Expr::start),
            )
        };
        let function = self.function(outline, node.parameters, Some(node), |this| {
            this.statements(node.body)?;
            this.return_none();
            Ok(())
        })?;
        self.decorate_and_store(function, node.decorators, decorators, node.name);
        Ok(())
    }

    pub fn lambda(&mut self, node: &'t ast::ExprLambda) -> Result<Op> {
        let outline = Outline::new(self.unit.scopes.at(node.range), node.start());
        // A record that is never freed would outlive weak references to a `lambda`, which is seldom worth naming.
        self.repeatedly(|this| this.function(outline, &node.args, None, |this| this.return_expression(&node.body)))
    }

    fn function(
        &mut self,
        outline: Outline,
        list: &'t ast::Arguments,
        definition: Option<&Definition<'t>>,
        body: impl FnOnce(&mut Lowering<'t, '_>) -> Result,
    ) -> Result<Op> {
        let defaults = self.values(walk::positional_defaults(list))?;
        let mut keyword_defaults = Vec::new();
        for (name, default) in walk::keyword_defaults(list) {
            keyword_defaults.push((self.scope().mangle(name), self.value(default)?));
        }
        let mut annotations = Vec::new();
        for (name, annotation) in definition.into_iter().flat_map(Definition::annotations) {
            annotations.extend([self.out.text(&self.scope().mangle(name)), self.annotation(annotation)?]);
        }
        let annotations = (!annotations.is_empty()).then(|| self.out.value(Op::Build(Collection::Tuple, annotations)));
        let parameters = Parameters {
            positional_only: list.posonlyargs.len() as u32,
            positional: (list.posonlyargs.len() + list.args.len()) as u32,
            keyword_only: list.kwonlyargs.len() as u32,
            star: list.vararg.is_some(),
            double_star: list.kwarg.is_some(),
        };
        let captures = self.capture_cells(outline.scope);
        let code = lower_code(self.unit, self.codes, Outline { parameters, ..outline }, body)?;
        Ok(Op::MakeFunction { code, defaults, keyword_defaults, annotations, captures, once: self.runs_once })
    }

    /// The function of a class body or comprehension.
    pub fn bare_function(&mut self, code: CodeId, scope: ScopeId) -> Operand {
        let (first_copy, captures) = (self.out.top(), self.capture_cells(scope));
        let (defaults, keyword_defaults) = (Vec::new(), Vec::new());
        let function = Op::MakeFunction { code, defaults, keyword_defaults, annotations: None, captures, once: false };
        self.out.assign(first_copy, function);
        self.out.clear_where(|register| register > first_copy);
        Operand::Take(first_copy)
    }

    pub fn annotation(&mut self, annotation: &'t Expr) -> Result<Operand> {
        match annotation {
            _ if self.unit.options.future_annotations => Ok(self.out.text(&unparse(self.unit.tree, annotation))),
            Expr::Starred(starred) => {
                let iterable = self.value(&starred.value)?;
                Ok(Operand::Take(self.unpack(iterable, 1, None)[0]))
            }
            _ => self.value(annotation),
        }
    }

    pub fn class(&mut self, node: &'t ast::StmtClassDef) -> Result {
        let decorators = self.values(&node.decorator_list)?;
        let (scope, start) =
            (self.unit.scopes.at(node.range), node.decorator_list.first().map_or(node.start(), Expr::start));
        let outline = Outline { runs_once: self.runs_once, ..Outline::new(scope, start) };
        let code = lower_code(self.unit, self.codes, outline, |this| this.class_body(node))?;
        let (body, bases) = (self.bare_function(code, scope), self.tuple_of(&node.bases)?);
        let keywords = self.keyword_dict(&node.keywords, body.borrowed())?;
        let class = Op::MakeClass { body, name: node.name.as_str().into(), bases, keywords, once: self.runs_once };
        self.decorate_and_store(class, &node.decorator_list, decorators, &node.name);
        Ok(())
    }

    /// Returns the `__class__` cell, so that the `class` statement can check that the metaclass filled it.
    fn class_body(&mut self, node: &'t ast::StmtClassDef) -> Result {
        let module = self.out.value(Op::LoadName("__name__".into()));
        self.store("__module__", module);
        let qualified_name = self.out.text(&self.scope().qualified_name);
        self.store("__qualname__", qualified_name);
        self.namespace_body(&node.body)?;
        match self.variables.class_cell.map(Operand::Use) {
            Some(cell) => {
                self.out.effect(Op::StoreName("__classcell__".into(), cell));
                self.return_value(cell);
            }
            None => self.return_none(),
        }
        Ok(())
    }

    fn decorate_and_store(&mut self, make: Op, nodes: &[Expr], decorators: Vec<Operand>, name: &str) {
        let location = self.out.location;
        let mut value = self.out.produce(make, Destination::Anywhere);
        for (node, decorator) in nodes.iter().zip(decorators).rev() {
            self.locate(node);
            value = self.out.value(plain_call(decorator, [value]));
        }
        self.out.location = location;
        self.store(name, value);
    }
}
