"""The two kinds of failure that the protocol knows. Any other exception counts as the machine's."""


class InputError(Exception):
    """The request or the model is at fault."""


class MachineError(Exception):
    """An absent device, or numbers that are not finite."""


class SpoiledError(MachineError):
    """Only a new process can answer after it."""


def summary(error: BaseException) -> str:
    """A library's message, which may run to pages, on one line."""
    text = " ".join(str(error).split())
    return f"{type(error).__name__}: {text[:400]}{'...' if len(text) > 400 else ''}"
