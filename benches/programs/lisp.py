"""A small Lisp with closures and tail calls, running list and number programs."""
import operator


class Symbol(str):
    pass


class Environment:
    def __init__(self, names=(), values=(), outer=None):
        self.bindings = dict(zip(names, values))
        self.outer = outer

    def lookup(self, name):
        try:
            return self.bindings[name]
        except KeyError:
            return self.outer.lookup(name)


class Procedure:
    def __init__(self, names, body, environment):
        self.names, self.body, self.environment = names, body, environment


def read(tokens):
    token = tokens.pop(0)
    if token != "(":
        return int(token) if token.lstrip("-").isdigit() else Symbol(token)
    items = []
    while tokens[0] != ")":
        items.append(read(tokens))
    tokens.pop(0)
    return items


def evaluate(form, environment):
    while True:
        if isinstance(form, Symbol):
            return environment.lookup(form)
        if not isinstance(form, list):
            return form
        match form:
            case ["if", test, then, otherwise]:
                form = then if evaluate(test, environment) else otherwise
            case ["define", name, value]:
                environment.bindings[name] = evaluate(value, environment)
                return name
            case ["lambda", names, body]:
                return Procedure(names, body, environment)
            case [head, *rest]:
                callee = evaluate(head, environment)
                values = [evaluate(argument, environment) for argument in rest]
                if not isinstance(callee, Procedure):
                    return callee(*values)
                form, environment = callee.body, Environment(callee.names, values, callee.environment)


SOURCE = """(
(define fib (lambda (n) (if (< n 2) n (+ (fib (- n 1)) (fib (- n 2))))))
(define upto (lambda (n rest) (if (< n 1) rest (upto (- n 1) (cons n rest)))))
(define fold (lambda (f total items) (if (null? items) total (fold f (f total (car items)) (cdr items)))))
(fib 24)
(fold (lambda (total n) (+ total (* n n))) 0 (upto 60000 nil))
)"""

top = Environment()
top.bindings.update({
    "+": operator.add, "-": operator.sub, "*": operator.mul, "<": operator.lt, "nil": None,
    "cons": lambda a, b: (a, b), "car": lambda pair: pair[0], "cdr": lambda pair: pair[1],
    "null?": lambda value: value is None,
})
for form in read(SOURCE.replace("(", " ( ").replace(")", " ) ").split()):
    print(evaluate(form, top))
