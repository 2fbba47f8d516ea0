import codecs
import csv
import io
import json
import string
import time
import unicodedata

from _attempt import attempt

for text in r'''{"a": [1, -2.5e3, null, true, NaN], "b": "é\n\ud83d\ude00\ud800"} | 123456789012345678901 | [1,] | {"a" 1} | {1: 2} | "\x" | "\u12" | "a | [1 2] | 1.e3 | -'''.split(" | "):
    print(attempt(json.loads, text), attempt(json.loads, text, object_pairs_hook=list, parse_float=str))
loop = []
loop.append(loop)
for value in {"b": (1, 2.0, None), "a": "é\x7f\U0001f600\"\b"}, {1: 2, 1.5: True, None: 0}, {(): 1}, float("inf"), loop, {1}:
    print(attempt(json.dumps, value), attempt(json.dumps, value, ensure_ascii=False, sort_keys=True, allow_nan=False, default=list))

for options in {}, {"quoting": csv.QUOTE_NONNUMERIC}, {"quoting": csv.QUOTE_NONE, "escapechar": "\\"}, {"doublequote": False, "strict": True}, {"delimiter": "ab"}:
    output = io.StringIO()
    print(attempt(lambda: csv.writer(output, **options).writerows([["a,b", 'q"', 1.5, None, "x\ny"], [""], []])), ascii(output.getvalue()))
    print(attempt(lambda: list(csv.reader(['1,"a""b", c\\,d\r\n', '"two\n', 'lines"x,\n', "\n", '"open'], **options))))

for encoding in "utf-7", "cp1252", "utf-8-sig", "idna", "rot13", "absent":
    print(attempt("a+é€-b".encode, encoding), attempt(b"+AOk-\x81".decode, encoding, "replace"), attempt(codecs.encode, "abc", encoding))
codecs.register_error("count", lambda error: (f"[{error.end - error.start}]", error.end))
print("aéèb".encode("ascii", "count"), b"a\xffb".decode("utf-8", "count"), "é".encode("ascii", "namereplace"), codecs.lookup("Latin 1").name)
print(list(string.Formatter().parse("a{0.b[1]!r:>5}{{")), string.Formatter().format("{0[1]}{x.real}", "ab", x=2))
for character in "é½\u0301가٣\U0001fae8":
    print([attempt(getattr(unicodedata, name), character) for name in "name category bidirectional combining decomposition numeric east_asian_width".split()])
    print([ascii(unicodedata.normalize(form, "e" + character)) for form in ("NFC", "NFKD")])
moment = time.gmtime(1e9)
print(moment, time.asctime(moment), time.strftime("%Y-%m-%d %j %Z é", moment), attempt(time.sleep, -1), time.strptime("2001 02", "%Y %m")[:3])
