"""The files that a project once had."""

from tausik.coherence.cache import Cache
from tausik.coherence.tree import Tree
from tausik.git.commands import ask, records
from tausik.git.content import from_top

_KEY = "history"


def former_files(tree: Tree, cache: Cache) -> set[str]:
    """Those that the tree's commit has or an earlier one had, and that the tree lacks."""
    if tree.commit is None:
        return set()
    seen, names = cache.get(_KEY) or (None, [])
    if seen != tree.commit:
        is_behind = seen and ask(tree.root, "merge-base", seen, tree.commit, may_fail=True).decode().strip() == seen
        span = f"{seen}..{tree.commit}" if is_behind else tree.commit
        options = ("--format=", "--name-only", "-z", "--no-renames", "--diff-filter=A", "--root", "--no-show-signature")
        added = records(ask(tree.root, "log", *options, span, "--"))
        names = sorted({*(names if is_behind else ()), *added})
        cache.put(_KEY, [tree.commit, names])
    return {path for path in from_top(tree.root, names) if not tree.may_have(path)}
