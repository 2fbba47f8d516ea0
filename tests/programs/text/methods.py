from _attempt import attempt

SAMPLES = ["", "a", "  a b\t c\n", "abcabcab", "Ünï çödé ß", "ΑΣ ΣΑΣ.ǆ", "a\U0001f600b\u0100\u0001\u0101", "one\r\ntwo\x1cthree\r", "-42", "x" * 70 + "abc"]
NEEDLES = ["", "a", "ab", " ", "\u0100", "\u0101\u0101"]
PLAIN = "capitalize isalnum isalpha isascii isdigit islower isspace istitle isupper lower lstrip rsplit rstrip split splitlines strip swapcase title upper expandtabs"
for kind in str, lambda text: text.encode(), lambda text: bytearray(text.encode()):
    for text in map(kind, SAMPLES):
        print(ascii(text), ascii(text[::-2]), ascii(text * 2), [attempt(getattr(text, name)) for name in PLAIN.split()])
        print(ascii([text.center(11), text.center(12, kind("*")), text.ljust(5), text.rjust(5), text.zfill(6), text.split(None, 1), text.rsplit(None, 1), text.splitlines(True)]))
        for needle in map(kind, NEEDLES):
            print(needle in text, [attempt(getattr(text, name), needle) for name in "split rsplit partition rpartition strip removeprefix removesuffix index".split()])
            print(ascii([text.replace(needle, kind("é-")), text.replace(needle, kind("z"), 2), needle.join([text, text])]))
            for bounds in (), (1,), (-3, None), (2, -1), (len(text),), (len(text) + 1,):
                print([getattr(text, name)(needle, *bounds) for name in "find rfind count startswith endswith".split()])
    for name in "find startswith split strip partition join center removeprefix __contains__ __add__ __getitem__ zfill".split():
        print([attempt(getattr(kind("abc"), name), *arguments) for arguments in [(), (1,), (300,), (1.5,), ("b",), (b"b",), ((1,),), (5, 5, 5, 5)]])

for text in SAMPLES + ["²½٣", "_a1", "\ud800'\"", "'\x7f\xa0\xad"]:
    print(ascii(repr(text)), ascii(text.casefold()), text.isdecimal(), text.isnumeric(), text.isidentifier(), text.isprintable())
print("abc".translate(str.maketrans("ab", "xy", "c")), "abc".translate({97: "<>", 98: None}), attempt("a".translate, {97: -1}))
print(b"abc".translate(bytes.maketrans(b"a", b"x"), b"b"), b"\1\2\3".hex(":", 2), b"\1\2\3".hex("-", -2), bytes.fromhex("01 ff"), attempt(bytes.fromhex, "0 1"))
for source in 3, -1, "a", [1, 256], [1, "a"], None, range(3), memoryview(b"abc")[::2]:
    print(attempt(bytes, source), attempt(bytearray, source))
