"""What `tausik check` finds, and what it points out in a receipt."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

ERROR, WARNING, NOTICE = "error", "warning", "notice"


class Finding(NamedTuple):
    level: str  # an error fails the check
    code: str
    message: str
    fix: str | None = None
    details: Sequence[str] = ()
    file: str | None = None  # from the project's root


class Receipt(NamedTuple):
    slug: str
    file: str
    blob: str
    status: str
    message: str
    signer: str | None
    content: str | None
    closure: dict[str, Any] | None
    rerun: dict[str, str]  # cited test -> its outcome under --run

    @property
    def cited(self) -> list[str]:
        criteria = self.closure["criteria"] if self.closure else ()
        return list(dict.fromkeys(test["id"] for criterion in criteria for test in criterion["tests"]))


def notes_on(receipt: Receipt) -> Iterator[Finding]:
    """Where a close rested on somebody's word."""
    closure, slug, file = receipt.closure, receipt.slug, receipt.file
    if closure is None:
        return
    for waiver in closure["waivers"]:
        message = f"{slug} waived {waiver['code']}: {prose(waiver['because'])}"
        yield Finding(WARNING, "waiver", message, details=waiver["covers"], file=file)
    for number, criterion in enumerate(closure["criteria"], 1):
        for text in criterion["manual"]:
            yield Finding(
                NOTICE, "manual-evidence", f"AC-{number} of {slug} was checked by hand: {prose(text)}", file=file
            )
    if closure["weakened"]:
        yield Finding(
            WARNING, "settings-weakened", f"{slug} closed under weakened settings", None, closure["weakened"], file
        )
    if reds := closure["redAtBaseline"]:
        yield Finding(
            NOTICE, "red-at-baseline", f"{slug} closed with tests that were red when it began", None, reds, file
        )
    if closure["rewritten"]:
        yield Finding(
            NOTICE, "checks-rewritten", f"{slug} rewrote the checks of tests", None, closure["rewritten"], file
        )


def prose(text: str | None) -> str:
    return "(taken out)" if text is None else text
