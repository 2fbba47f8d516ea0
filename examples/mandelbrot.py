"""Draws the Mandelbrot set in the terminal. The inner loop compiles to arithmetic on raw doubles."""

SHADES = " .:-=+*#%"
WIDTH, HEIGHT, SAMPLES, LIMIT = 78, 30, 4, 1000


def escape_time(cx, cy):
    x = y = 0.0
    for step in range(LIMIT):
        if x * x + y * y > 4.0:
            return step
        x, y = x * x - y * y + cx, 2.0 * x * y + cy
    return LIMIT


def shade(column, row):
    total = 0
    for i in range(SAMPLES):
        for j in range(SAMPLES):
            total += escape_time((column + i / SAMPLES) / WIDTH * 3.0 - 2.2, (row + j / SAMPLES) / HEIGHT * 2.4 - 1.2)
    return SHADES[min((total // SAMPLES**2).bit_length(), len(SHADES)) - 1]


for row in range(HEIGHT):
    print("".join(shade(column, row) for column in range(WIDTH)))
