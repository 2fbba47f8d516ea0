import queue
import threading

local, lock, results, total = threading.local(), threading.Lock(), queue.Queue(), 0


def work(number):
    global total
    local.number = number
    for _ in range(2000):
        with lock:
            total += 1
    results.put(local.number)


workers = [threading.Thread(target=work, args=(number,)) for number in range(4)]
for worker in workers:
    worker.start()
for worker in workers:
    worker.join()
print(total, sorted(results.get() for _ in workers), hasattr(local, "number"))

# A thread that never waits must still give the others a turn.
done = False
threading.Timer(0.01, lambda: globals().update(done=True)).start()
while not done:
    pass
threading.Timer(0.01, print, ["the program waits for its threads"]).start()
