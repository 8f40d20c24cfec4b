"""Under `-X lazy_imports=all` our own imports would happen inside a hook, when a test may have patched anything."""

import sys
import types

# Before Python 3.15 it is the type of no value.
LAZY_IMPORT: type | None = getattr(types, "LazyImportType", None)


def all_imports_are_lazy() -> bool:
    return sys.version_info >= (3, 15) and sys.get_lazy_imports() == "all"


def resolve_own_imports() -> None:
    done: set[str] = set()
    while all_imports_are_lazy() and (waiting := _own_modules() - done):
        done |= waiting
        for module in map(sys.modules.__getitem__, waiting):
            for name in [name for name, value in vars(module).items() if type(value) is LAZY_IMPORT]:
                getattr(module, name)


def _own_modules() -> set[str]:
    return {name for name in list(sys.modules) if name.partition(".")[0] in ("tausik", "pytest_tausik")}
