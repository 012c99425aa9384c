"""Failures whose message is meant for the user, and is shown without a traceback."""


class OnebitError(Exception):
    """The message names the cause and, where there is one, the remedy."""


class InputError(OnebitError, ValueError):
    """A setting, an argument or a data file that cannot be used."""


class NumericalError(OnebitError, ArithmeticError):
    """A solution that cannot be certified, or an equation that did not converge."""
