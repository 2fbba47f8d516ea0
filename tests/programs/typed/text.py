"""Characters and short strings in hot loops."""
WORDS = ["", "a", "ab", "é", "€", "a€", "😀x", "7", " ", "\x1c", "ā", "\0"]


def classify(text):
    for i in range(len(text)):
        c = text[i]
        print(ascii(c), ord(c), c.isdigit(), c.isalpha(), c.isspace(), c in "a7", c in ("a", "b"), c == "a", c < "b", chr(ord(c)) == c)


def grow(pieces):
    text = ""
    for piece in pieces:
        before = text
        text += piece
        text = text + text[-1:]
        print(ascii(before), ascii(text))


for a in WORDS:
    classify(a)
    print([(a == b, a < b, a == "a", a >= "a", a in "ab") for b in WORDS])
grow(WORDS)
