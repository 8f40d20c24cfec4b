"""Spares pytest its import of pdb, which is a fifth of a short run."""

import pytest


def drop_debugger(config: pytest.Config) -> None:
    """For a run in which no test starts, or nobody watches. Call it before pytest is configured."""
    if config.pluginmanager.has_plugin("debugging"):
        config.pluginmanager.unregister(name="debugging")
