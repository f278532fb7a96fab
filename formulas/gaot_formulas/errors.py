"""The one exception that users are meant to read."""


class GaotError(ValueError):
    """Bad input. The message names the cause and says what to do; commands print it alone."""
