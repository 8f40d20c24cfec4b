"""The one exception that stands for a refusal. Any other is a bug, unless the system is its cause."""

import errno

_LONGEST_MESSAGE = 2000


class TausikError(Exception):
    """A refusal: a stable code to branch on, what is wrong, and how to put it right."""

    def __init__(self, code: str, message: str, fix: str) -> None:
        if len(message) > _LONGEST_MESSAGE:  # it quotes what was given
            message = f"{message[: _LONGEST_MESSAGE // 2]} ... {message[-_LONGEST_MESSAGE // 4 :]}"
        super().__init__(code, message, fix)
        self.code = code
        self.message = message
        self.fix = fix

    def __str__(self) -> str:
        return self.message


def refusal_of(error: BaseException) -> TausikError | None:
    """None for a bug. Any step can meet a full disk or a file that it may not touch, so each front end asks this."""
    if isinstance(error, TausikError):
        return error
    if isinstance(error, MemoryError):
        return TausikError("out-of-memory", "there is not enough memory", "Free some, or raise the process's limit.")
    if isinstance(error, UnicodeEncodeError):
        text = error.object[max(0, error.start - 40) : error.end + 40]
        return TausikError("invalid-text", f"{text!a} cannot be written as {error.encoding}", "Give it as UTF-8.")
    if not isinstance(error, OSError) or error.errno in (None, errno.EBADF, errno.EINVAL):
        return None
    if error.errno == errno.ENOENT and error.filename is not None:  # a file that may be missing is looked for
        return None
    place = "" if error.filename is None else f" for {error.filename}"
    fix = "Check the path, its permissions, and the free space there and in the temporary folder."
    return TausikError("system-refused", f"the system refused{place}: {error.strerror}", fix)


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"
