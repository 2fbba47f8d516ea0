from .. import square

try:
    square.area
except AttributeError as error:
    print(error)
