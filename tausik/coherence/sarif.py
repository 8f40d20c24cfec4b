"""An examination as SARIF 2.1.0, for code scanning."""

import hashlib
import posixpath
import re
from urllib.parse import quote

from tausik.coherence.api import BLOCK, CRASHED, Finding
from tausik.coherence.baseline import key_of
from tausik.coherence.runner import Examination
from tausik.selection.edges import printable


def log_of(examination: Examination, prefix: str) -> dict[str, object]:
    """`prefix` leads from the top of the repository to the project."""
    codes = sorted({finding.code for finding in examination.findings})
    notes = [{"level": "note", "message": _message(f"Not examined: {note}")} for note in examination.not_examined]
    run = {
        "tool": {"driver": {"name": "tausik coherence", "rules": [{"id": code} for code in codes]}},
        "invocations": [{"executionSuccessful": CRASHED not in codes, "toolExecutionNotifications": notes}],
        "results": [_result(finding, prefix) for finding in examination.findings],
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _result(finding: Finding, prefix: str) -> dict[str, object]:
    uri = quote(posixpath.normpath(f"{prefix}/{finding.path}"), errors="surrogateescape")
    place = {"artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"}, "region": {"startLine": finding.line}}
    return {
        "ruleId": finding.code,
        "level": "error" if finding.severity == BLOCK else "warning",
        "message": _message(f"{finding.message}. {finding.fix}"),
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"tausik/v1": hashlib.sha256(ascii(key_of(finding)).encode()).hexdigest()},
    }


def _message(text: str) -> dict[str, str]:
    """In a message, square brackets would make a link, and braces a placeholder."""
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", printable(text)).replace("{", "{{").replace("}", "}}")}
