"""The error that input, rather than a fault in the program, gives rise to."""


class InputError(ValueError):
    """Input that can't be used. Its message names the place, the cause and, if it can, a fix."""
