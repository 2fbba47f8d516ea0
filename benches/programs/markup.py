"""Renders a generated document to HTML, wraps its paragraphs, and indexes its words in a trie."""
import io
import re
from collections import Counter

INLINE = re.compile(r"\*\*(?P<strong>.+?)\*\*|`(?P<code>[^`]+)`|\[(?P<a>[^\]]+)\]")
SYLLABLES = "ka lo mi ren tor vas ul ne sha do".split()


def document(lines, seed=11):
    def roll(limit):
        nonlocal seed
        seed = (seed * 1103515245 + 12345) & 0x7FFFFFFF
        return (seed >> 12) % limit

    for _ in range(lines):
        words = ["".join(SYLLABLES[roll(10)] for _ in range(1 + roll(3))) for _ in range(4 + roll(9))]
        at = roll(len(words))
        words[at] = ("**{}**", "`{}`", "[{}]", "{} &", "<{}>")[roll(5)].format(words[at])
        yield ("# ", "- ", "- ", "", "", "", "> ")[roll(7)] + " ".join(words).capitalize() + "."


def escape(text):
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def wrap(text, width):
    line, used = [], 0
    for word in text.split():
        if line and used + len(line) + len(word) > width:
            yield " ".join(line)
            line, used = [], 0
        line.append(word)
        used += len(word)
    yield " ".join(line)


def render(lines):
    out = io.StringIO()
    for line in lines:
        marker, _, rest = line.partition(" ")
        tag = {"#": "h1", "-": "li", ">": "blockquote"}.get(marker, "p")
        body = INLINE.sub(lambda found: "<{0}>{1}</{0}>".format(found.lastgroup, found.group(found.lastgroup)),
                          escape(line if tag == "p" else rest))
        print(f"<{tag}>", *wrap(body, 40), f"</{tag}>", sep="\n", file=out)
    return out.getvalue()


def index(lines):
    root = {}
    for line in lines:
        for word in line.lower().split():
            node = root
            for char in word.strip("*`[]<>.#-&"):
                node = node.setdefault(char, {})
            node["$"] = node.get("$", 0) + 1
    return root


def completions(node, prefix=""):
    for char, child in sorted(node.items()):
        if char == "$":
            yield prefix, child
        else:
            yield from completions(child, prefix + char)


lines = list(document(70000))
html = render(lines)
print(len(html), html.count("<strong>"), Counter(dict(completions(index(lines)))).most_common(4))
