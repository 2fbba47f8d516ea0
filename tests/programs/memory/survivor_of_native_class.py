import io

with io.StringIO() as stream:
    stream.write("still a global at exit")
    print(stream.getvalue())
