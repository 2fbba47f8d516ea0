def attempt(function, *arguments, **keywords):
    """The result's repr, or the exception's."""
    try:
        return ascii(function(*arguments, **keywords))
    except Exception as error:
        return f"{type(error).__name__}: {ascii(str(error))}"
