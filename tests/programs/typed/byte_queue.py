"""A bytearray that loses bytes at its front, between every other kind of change."""


def pump(rounds):
    queue, total = bytearray(b"0123456789" * 3), 0
    for turn in range(rounds):
        queue += bytes([turn, turn + 1, turn + 2])
        del queue[: turn % 7]
        queue[0] = turn
        total += queue[1] + queue[-1]
        match turn % 6:
            case 1:
                queue.insert(1, 200)
            case 2:
                queue.append(queue.pop())
            case 3:
                queue.extend(queue[:2])
            case 4:
                queue[1:3] = b"xyz"
        print(total, queue, queue.find(turn))
    return queue


queue = pump(40)
del queue[:1]
with memoryview(queue) as view:
    try:
        del queue[:1]
    except BufferError as error:
        print(error, view[0], bytes(view) == queue)
del queue[:]
print(queue)
