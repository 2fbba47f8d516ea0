import sys

import _shapes.round.circle as circle
from _shapes import *

print(area(3), lazy.__name__, circle.__package__, circle.__spec__.parent, hasattr(sys.modules["_shapes"], "_hidden"))
try:
    import _shapes.broken
except KeyError as error:
    print(error, "_shapes.broken" in sys.modules)

sys.modules["_blocked"] = None
for name in ["_shapes.absent", "_shapes.square.inner", "_blocked"]:
    try:
        __import__(name)
    except ImportError as error:
        print(type(error).__name__, error, error.name)
try:
    from . import anything
except ImportError as error:
    print(error)
