import io
import os
import tempfile

from _attempt import attempt

with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    for encoding in "utf-8", "utf-16", "cp1252":
        with open("text", "w", encoding=encoding, newline="") as file:
            print(file.write("één\r\ntwo\rthree\n" * 1000), file)
        for newline in None, "", "\n", "\r\n":
            with open("text", encoding=encoding, newline=newline) as file:
                print(ascii([file.readline(), file.read(2), file.readline(3)]))
                place, rest = file.tell(), file.read()
                print(file.seek(place) == place, file.read() == rest, file.newlines, file.seek(0), len(list(file)))
    with open("data", "w+b") as file:
        print(file.write(bytes(range(256)) * 100), file.seek(10), file.read(3), file.write(b"new"), file.tell(), file.seek(-5, 1), file.peek()[:6])
        print(file.truncate(20), file.seek(0, 2), file.seek(0), file.readline(), file.readinto(bytearray(50)), file.mode, file.raw)
    print(attempt(file.read), attempt(open, "absent"), attempt(open, "."), attempt(open, "data", "x"), attempt(open, "data", "rw"))
    with open("data", "a") as file:
        print(file.tell(), attempt(file.read), attempt(file.write, b"a"))

    os.makedirs("a/b")
    os.symlink("data", "link")
    os.utime("data", ns=(1, 2_500_000_000))
    print(sorted((entry.name, entry.is_dir(), entry.is_symlink()) for entry in os.scandir()), os.stat("link").st_mtime, os.stat("link")[8])
    print(attempt(os.rename, "x", "y"), attempt(os.rmdir, "a"), os.readlink(b"link"), attempt(os.stat, None), attempt(os.listdir, "data"))
    os.chdir("/")

text = io.StringIO("a\r\nb", newline=None)
print(text.readlines(), text.seek(5), text.write("é"), ascii(text.getvalue()), text.newlines, attempt(text.seek, 1, 1))
data = io.BytesIO(b"a\nb")
with data.getbuffer():
    print(list(data), attempt(data.write, b"c"))


class Trickle(io.RawIOBase):
    left = b"first\nsecond\n"

    def readable(self):
        return True

    def readinto(self, buffer):
        piece, self.left = self.left[:2], self.left[2:]
        buffer[: len(piece)] = piece
        return len(piece)


print(list(Trickle()), list(io.TextIOWrapper(io.BufferedReader(Trickle()))), attempt(Trickle().fileno))
