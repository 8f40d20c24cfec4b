"""Which receipts a commit signs anew. A hook asks this, so it does without cryptography."""

import json

from tausik.git.content import Content, blobs
from tausik.store.home import RECEIPTS

LARGEST = 16 << 20  # of a receipt


def changed_receipts(content: Content, earlier: Content) -> tuple[dict[str, str], dict[str, str]]:
    """Name -> blob id of those with a new signature, and of those that kept theirs, as after a redaction."""
    old = earlier.shared_in(RECEIPTS)
    changed = dict(sorted(content.shared_in(RECEIPTS).items() - old.items()))
    pairs = {name: (blob, old[name]) for name, blob in changed.items() if name in old}
    texts = blobs(content.root, (blob for pair in pairs.values() for blob in pair), LARGEST) if pairs else {}
    kept = {name: new for name, (new, was) in pairs.items() if _signatures(texts[new]) == _signatures(texts[was])}
    return {name: blob for name, blob in changed.items() if name not in kept}, kept


def _signatures(text: bytes | None) -> object:
    try:
        return json.loads(text or b"")["signatures"]
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
