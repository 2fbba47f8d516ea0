from _attempt import attempt

data = bytearray(b"abcdefgh")
data[1:3] = b"XYZ"
data[::4] = [1, 2, 3]
del data[::3]
data += b"'!"
data.insert(-100, 65)
data.extend(data)
data.remove(65)
print(data, data.pop(), data.pop(0), data == bytes(data), attempt(data.append, 256), attempt(data.__setitem__, slice(None, None, 2), b"a"))

with memoryview(data) as view:
    print(attempt(data.append, 1), attempt(hash, view), view[1], view[::-3].tolist(), view.nbytes, view[::2].strides, view[::2].contiguous)
    view[0:4:2] = b"<>"
    for value in 256, "a":
        print(attempt(view.__setitem__, 0, value))
    print(attempt(view.__setitem__, slice(0, 2), b"abc"), attempt(view.__getitem__, 99), attempt(view.__getitem__, "a"), data)
print(attempt(len, view), view == view, data.append(1))

grid = memoryview(bytes(range(24))).cast("h", (3, 4))
print(grid.tolist(), grid[1, -1], grid.shape, grid.strides, grid.tobytes("F"), grid[1:].tolist(), attempt(grid.__getitem__, 0), attempt(grid.cast, "i"))
print(memoryview(b"ab") == b"ab", hash(memoryview(b"ab")) == hash(b"ab"), list(memoryview(b"ab").cast("c")), b"-".join([memoryview(b"a"), data[:1]]))
