import re

from _attempt import attempt

PATTERNS = r"""
a* a*? (a|ab)(c|bcd)(d*) (a*)* (a*)+b (?:a|(b))+ (a)|(b) \b\w+\b \B ^.|.$ (?m)^\w*$ (?i)É|ss (?i)[k-ſ]+ (?<=a)b(?!c) (\w)\1 (a)?(?(1)b|c)
a{2,3}? (?:ab){1,2} a++a (?>a|ab)c (?:a|b)*+c (?P<word>[^\W\d]+)(?P<number>\d+)? [\u0100-\u0200\U0001f600] (?s).+?\n (?a)\w+ (?=(a))a|\Z (a|b)*?c
""".split()
TEXTS = ["", "abcd", "aab aaab\nabab c\n", "éÉ Kss12", "b\u0101\U0001f600aac"]
for pattern in map(re.compile, PATTERNS):
    print(ascii(pattern))
    for text in TEXTS:
        print(ascii([(found.regs, found.lastindex, found.lastgroup) for found in pattern.finditer(text)]))
        print(ascii([pattern.fullmatch(text), pattern.match(text, 1, 4), pattern.findall(text), pattern.split(text, 2), pattern.subn(r"<\g<0>>", text)]))

found = re.search(rb"(?P<key>\w+)=(\d+)?", bytearray(b" size="))
print(found.groupdict(), found.groups(0), found.span("key"), found.expand(rb"\1!"), attempt(found.group, 3), attempt(re.match, "a", b"a"))
print(re.sub("a", lambda found: found[0].upper(), "banana", 2), attempt(re.sub, "a", lambda _: 1, "ba"), re.match("(?:a|b)*c", "ab" * 50_000 + "c").end())
