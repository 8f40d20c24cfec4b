"""The one exception that stands for a refusal. Any other exception is a bug."""


class TausikError(Exception):
    """A refusal: a stable code to branch on, what is wrong, and how to put it right."""

    def __init__(self, code: str, message: str, fix: str) -> None:
        super().__init__(code, message, fix)
        self.code = code
        self.message = message
        self.fix = fix

    def __str__(self) -> str:
        return self.message


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"
