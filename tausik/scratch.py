"""What tools rewrite on every run. Child interpreters import this module at start-up, so it imports nothing."""

SCRATCH_NAMES = frozenset(
    {"__pycache__", ".tausik", ".pytest_cache", ".hypothesis", ".mypy_cache", ".ruff_cache", ".git", ".DS_Store"}
)


def is_scratch(name: str) -> bool:
    return name in SCRATCH_NAMES or name == ".coverage" or name.startswith((".coverage.", "pytest-cache-files-"))
