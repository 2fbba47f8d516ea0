import _weakref
import gc


class Noisy:
    def __init__(self, name):
        self.name = name

    def __del__(self):
        print("del", self.name)


class Phoenix:
    def __del__(self):
        survivors.append(self)


gc.disable()
plain = Noisy("plain")
reference = _weakref.ref(plain, lambda _: print("callback", reference()))
print(_weakref.ref(plain) is _weakref.ref(plain), _weakref.proxy(plain).name, _weakref.getweakrefcount(plain))
del plain

looped = Noisy("looped")
looped.around = {"list": [(looped,)]}
reference = _weakref.ref(looped, lambda _: print("callback", reference()))
del looped
print("before")
gc.collect()

survivors = []
bird = Phoenix()
bird.me, bird.data = bird, [1, 2]
del bird
gc.collect()
print(survivors[0].data, survivors[0].me is survivors[0])
reference = _weakref.ref(survivors.pop())
gc.collect()
print(survivors, reference())


def local_class():
    class Local:
        held = Noisy("class attribute")

    return _weakref.ref(Local)


reference = local_class()
gc.collect()
print(reference())

chain = None
for _ in range(200_000):
    chain = [chain]
del chain

gc.collect()
gc.enable()
first = Phoenix()
first.me = first
del first
for _ in range(200_000):
    garbage = []
    garbage.append(garbage)
print(len(survivors))
