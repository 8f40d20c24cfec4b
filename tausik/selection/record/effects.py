"""Whether importing a module may change things for code that does not import it. Judged on text, for speed."""

import re

_EFFECT = re.compile(
    rb"\n(?!pytest\.|print\()(?:"
    rb"[A-Za-z_][\w.]*(?:\[.*\]|\.\w+) *[+|]?=[^=]"  # REGISTRY["csv"] = ..., settings.DEBUG = ...
    rb"|[A-Za-z_][\w.]*\((?:.*\))? *(?:#.*)?\r?(?=\n)"  # register(...), sys.path.insert(...)
    rb"|@(?!pytest\.|mark\.|mock\.|patch\b|unittest\.|functools\.|contextlib\.|dataclasses\.|typing\.|t\.)"
    rb"(?:\w+\.\w|receiver|register)"  # @app.route(...)
    rb")"
).search


def has_effects(text: bytes) -> bool:
    return _EFFECT(b"\n" + text + b"\n") is not None
