"""For --nf, pytest parses and rewrites the id of every test that it has ever seen. A short run only adds to them."""

from __future__ import annotations

from typing import Any

import pytest

_KEY = "cache/nodeids"


def spare_node_ids(config: pytest.Config) -> None:
    """Call it before pytest is configured."""
    if config.getoption("newfirst", True):
        return
    get, put, patches = pytest.Cache.get, pytest.Cache.set, pytest.MonkeyPatch()

    def get_none(cache: pytest.Cache, key: str, default: Any) -> Any:
        if key != _KEY:
            return get(cache, key, default)
        patches.undo()  # pytest is the first to ask
        vars(cache)["set"] = lambda key, value: add(cache, value) if key == _KEY else put(cache, key, value)
        return default

    def add(cache: pytest.Cache, nodeids: list[str]) -> None:
        if nodeids and not (known := set(get(cache, _KEY, []))).issuperset(nodeids):
            put(cache, _KEY, sorted(known.union(nodeids)))

    patches.setattr(pytest.Cache, "get", get_none)
    config.add_cleanup(patches.undo)
