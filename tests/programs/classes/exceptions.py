from _probe import probe


class Custom(KeyError):
    def __init__(self, code):
        super().__init__(f"code {code}")
        self.code = code


group = ExceptionGroup("all", [ValueError(1), ExceptionGroup("inner", [TypeError(2), ValueError(3)])])
probe(
    lambda: (Custom(1), str(Custom(1)), Custom(1).__reduce__()),
    lambda: (OSError(2, "gone", "a", None, "b"), str(OSError(2, "gone", "a", None, "b")), OSError(1).errno),
    lambda: BlockingIOError(11, "wait", 5).characters_written,
    lambda: (StopIteration(1, 2).value, SystemExit(1, 2).code, SystemExit().code),
    lambda: (ImportError("m", name="n").name, AttributeError("m", obj=1).obj, NameError().name),
    lambda: ImportError(other=1),
    lambda: str(SyntaxError("bad", ("dir/file.py", 3, 4, "text"))),
    lambda: str(UnicodeDecodeError("utf-8", b"\xff", 0, 1, "invalid")),
    lambda: str(UnicodeEncodeError("ascii", "a\u20ac\u20ac", 1, 3, "too high")),
    lambda: UnicodeEncodeError("ascii"),
    lambda: setattr(Custom(1), "__cause__", 1),
    lambda: (group.split(ValueError), group.subgroup(KeyError), str(group)),
    lambda: type(BaseExceptionGroup("x", [ValueError()])).__mro__,
    lambda: ExceptionGroup("x", [KeyboardInterrupt()]),
    lambda: ExceptionGroup("x", []),
)

try:
    group.missing
except AttributeError as error:
    print(error.name, error.obj is group)

for bases in (ValueError, OSError), (OSError, ValueError):
    error = type("Both", bases, {})(2, "gone")
    print(error, error.errno)
