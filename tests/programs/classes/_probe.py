def probe(*attempts):
    """Prints what each function gives or raises, after the line it is on."""
    for attempt in attempts:
        try:
            outcome = repr(attempt())
        except BaseException as error:
            outcome = f"{type(error).__name__}: {error}"
        print(attempt.__code__.co_firstlineno, outcome)
