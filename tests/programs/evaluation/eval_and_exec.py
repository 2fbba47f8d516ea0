def compiled(x):
    return x + 1


namespace = {"compiled": compiled}
exec("def made(n, *, k=2):\n    return [compiled(i) * k for i in range(n)]\nclass C: tag = made(1)", namespace)
print(namespace["made"](3), namespace["C"].tag, sorted(namespace))

code = compile("value * 2", "<text>", "eval")
print([eval(code, {"value": value}) for value in (1, "a")], eval(b" 1 + 1"), code.co_filename, code.co_names)


def sees_locals(a):
    exec("a = 5; b = 6")
    return eval("a"), locals()["b"]


class Logging(dict):
    def __missing__(self, name):
        return name.upper()


print(sees_locals(1), eval("first + second", {}, Logging()))
exec(compile("1 + 1; None; 'shown'", "<input>", "single"))
try:
    eval("len", {"__builtins__": {}})
except NameError as error:
    print(error)
try:
    eval("len", {"__builtins__": None})
except TypeError as error:
    print(error)
