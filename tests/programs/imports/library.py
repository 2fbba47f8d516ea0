import collections
import dataclasses
import importlib.util
import re
import sys
import typing


@dataclasses.dataclass(order=True)
class Word:
    text: str
    count: typing.Optional[int] = None


Pair = collections.namedtuple("Pair", "left right")
print(sorted(Word(*item) for item in collections.Counter(re.findall(r"\w+", "b a b")).items()), Pair(1, 2))
print(importlib.import_module("textwrap").shorten("one two three", 12), importlib.util.find_spec("json").name)
print("€".encode("cp1252"), "_shapes" in sys.modules)

import importlib.resources
import pkgutil

import _shapes

print([found.name for found in pkgutil.iter_modules(_shapes.__path__)])
print(importlib.resources.files(_shapes).joinpath("lazy.py").read_text())
