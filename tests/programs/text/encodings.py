from _attempt import attempt

ENCODINGS = "utf-8 ascii latin-1 utf-16 UTF-16BE utf-32-le unicode_escape raw_unicode_escape".split()
HANDLERS = "strict ignore replace backslashreplace xmlcharrefreplace surrogateescape surrogatepass unknown".split()
for encoding in ENCODINGS:
    for text in "plain\\\n", "é€\U0001f600x", "a\udc80\udcffb", "\ud800":
        print(encoding, [attempt(text.encode, encoding, errors) for errors in HANDLERS])
    for data in b"ab", b"\xc3\xa9\xff\xe2\x82", b"\xed\xa0\x80a", b"\xf0\x9f\x41\x00", b"\xfe\xff\xd8\x00\x00a", b"\\x4\\u00e9\\101\\U00110000\\":
        print(encoding, [attempt(data.decode, encoding, errors) for errors in HANDLERS])
print(attempt(str, b"a", "ascii"), attempt(str, "a", "ascii"), attempt(str, 1, errors="strict"), attempt("a".encode, 1))
