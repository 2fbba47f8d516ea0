from __future__ import annotations


def enclosing(shared):
    hidden = "function"

    class Inner:
        hidden = "class"
        __private: list[int | None] = [shared]
        seen = [hidden for _ in "a"]

        def method(self, __p: a.b[1:2, *c] = 0) -> lambda x=-1: f"{x!r:>{w}}" if x else (yield_,):
            nonlocal shared
            shared += 1
            return __class__.__qualname__, super().__repr__()[:5], self.__private, sorted(locals())

    return Inner


Made = enclosing(1)
print(Made.seen, Made().method(), Made.__annotations__, Made.method.__annotations__)
(parenthesised): int = 1
print("parenthesised" in globals().get("__annotations__", {}))

width, ﬁve = 6, 5
print(f"{'''it's'''} {five=} {five = :>{width}} {five:\x3e4} {{}} {'a' 'b'!r:^7}", ascii("\ud800\N{BULLET}\101"), rb"\n" b"\xff")
print("%5s|%-5r|%.1s|%%" % (1, "a", "xyz"), {(1, 2): 3}[*(1, 2)], 2**64 - 1, -7 // 2, {40, 8, 0, 16, 32})
if five:
 	print("a space, and then a tab")
