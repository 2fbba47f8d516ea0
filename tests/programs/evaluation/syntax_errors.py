SOURCES = r"""
x = +* y
1 = x
f() += 1
(a, b): int = 1
del f()
None = 1
for 1 in x: pass
with a as f(): pass
*a = 1
*a, *b = c
x = *a
return
yield
break
class C: continue
def f(): await x
def f(): [(yield) for x in y]
async def f(): yield from x
async def f():\n yield\n return 1
def f(): [x async for x in y]
def f(a, a): pass
def f(a=1, b): pass
def f(a):\n global a
def f():\n x = 1\n global x
def f(): nonlocal x
nonlocal x
def f(): from a import *
x = 1\nfrom __future__ import annotations
from __future__ import braces
f(a=1, a=2)
f(a=1, 2)
f(x for x in y, 1)
__debug__ = 1
[i := 0 for i in x]
[x for x in (y := z)]
try: pass\nexcept: pass\nexcept E: pass
try: pass\nexcept A, B: pass
try:\n pass\nx = 1
for x in y:\n try: pass\n except* E: break
match x:\n case a: pass\n case b: pass
match x:\n case [a, a]: pass
match x:\n case a | 1: pass
match x:\n case {1: a, 1: b}: pass
match x:\n case *a: pass
if x\n pass
if x:\npass
def f():\n  a\n b
 x = 1
x = (1,
x = [1)
x = 1)
x = 'abc
x = '''abc
x = 012
x = 1 $ 2
x = 1 € 2
print "a"
f(a b)
f"{}"
f"{a!x}"
f"{a"
f"}"
b"é"
"a" b"b"
"\N{nothing}"
"""
for source in SOURCES.strip().split("\n"):
    try:
        compile(source.replace("\\n", "\n"), "<case>", "exec")
        print("accepted", source)
    except SyntaxError as error:
        print(type(error).__name__, error.lineno, error.msg)
