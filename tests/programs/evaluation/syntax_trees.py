import ast

SOURCE = """
@decorate
async def f(a, /, b=1, *c, d: int = 2, **e) -> None:
    async with x as (y, z):
        del y[1:2, *z].w
    try: yield f"{a!r:>{b}} c"
    except* E as error: raise
    match a,:
        case [1, *rest] | {"k": C(p, q=None), **rest} if not b < c <= d: pass
from . import g as h
i: int = [j async for j in k if j] or {**l, 1: lambda: -m ** 2}
"""
tree = ast.parse(SOURCE)
print(ast.dump(tree))
print(ast.unparse(tree))
print(ast.dump(ast.parse("a.b + 'é' + c", mode="eval"), include_attributes=True))
print(ast.literal_eval("{'a': [1, -2.5, (None, b'x')], 'b': {3j}}"))

product = ast.parse("(a + 2) * 3", mode="eval")
product.body.op = ast.Sub()
print(eval(compile(product, "<tree>", "eval"), {"a": 1}))
