print("running", __name__, __package__)
from . import square
from .square import *

__all__ = ["area", "lazy"]
