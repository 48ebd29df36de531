"""The refusals of pyimpl."""


class InputError(ValueError):
    """Data or a setting that the method cannot use. The message names the cause and the remedy."""


class ImproperPriorError(ValueError):
    """A quantity that needs a proper distribution was asked of one that does not integrate to 1."""


class ConvergenceError(ArithmeticError):
    """A Monte Carlo method has not converged, so its result would estimate nothing."""
