"""Which tests have been shown able to fail. Telling takes a parse of their files, so the answers are cached."""

import hashlib
import json
import os
import sys
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

from tausik.proof.runs import reds_by_check
from tausik.proof.suites import file_of, function_of
from tausik.store.blobs import decode
from tausik.store.database import select
from tausik.store.home import HOME_NAME, write_whole

_CACHE = Path(HOME_NAME, "cache", "proven.json")


def proven_tests(root: Path) -> dict[str, str]:
    """A test function's id -> how it was shown able to fail, in its present form."""
    evidence = _evidence_by_file(root)
    keys = {path: _key(root, path, rows) for path, rows in evidence.items()}
    known = _cached(root)
    if stale := [path for path, key in keys.items() if not isinstance(known.get(key), dict)]:
        from tausik.proof.ability import on_record  # brings in the parser and the gates
        from tausik.selection.index import make_cache_folder

        known |= {keys[path]: {} for path in stale}
        for test, ability in on_record(root, {function_of(row[0]) for path in stale for row in evidence[path]}).items():
            known[keys[file_of(test)]][test] = ability.how
        with suppress(OSError):  # a read-only project is only slower
            write_whole(
                make_cache_folder(root) / _CACHE.name, json.dumps({key: known[key] for key in keys.values()}).encode()
            )
    return {test: how for key in keys.values() for test, how in known[key].items()}


def _evidence_by_file(root: Path) -> dict[str, list[tuple[str, ...]]]:
    shown = ((decode(test), form, how) for test, form, how in select(root, "SELECT nodeid, form, how FROM abilities"))
    grouped = defaultdict(list)
    for row in (*shown, *reds_by_check(root)):
        grouped[file_of(row[0])].append(row)
    return grouped


def _key(root: Path, path: str, evidence: list[tuple[str, ...]]) -> str:
    """Of all that the answer for one file depends on. A form is a dump of syntax, which differs between Pythons."""
    digest = hashlib.sha256(ascii([sys.version_info[:2], evidence]).encode())
    with suppress(OSError, ValueError), open(os.path.join(root, path), "rb", buffering=0) as stream:
        digest.update(stream.read())
    return digest.hexdigest()


def _cached(root: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((root / _CACHE).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
