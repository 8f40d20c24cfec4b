"""Bounds on YAML. PyYAML reads slowly, and through aliases a few lines can stand for billions of values."""

import yaml

_MOST_VALUES, _DEEPEST = 20_000, 50
_CHARACTERS_A_VALUE = 1000


def require_modest(text: str) -> None:
    """Raises ValueError as soon as a bound is passed. An alias counts as all that it stands for."""
    count = 0
    sizes: dict[str | None, int] = {}
    inside: list[tuple[str | None, int]] = []  # the anchor of each open list or table, and the count at its start
    for event in yaml.parse(text, yaml.BaseLoader):
        if isinstance(event, yaml.AliasEvent):
            count += sizes.get(event.anchor, 1)
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = 1 + len(event.value) // _CHARACTERS_A_VALUE
            count += sizes[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            inside.append((event.anchor, count))
            sizes[event.anchor] = _MOST_VALUES  # until it ends, an alias of it would hold itself
            count += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = inside.pop()
            sizes[anchor] = count - start
        if count > _MOST_VALUES:
            raise ValueError(f"it holds over {_MOST_VALUES:,} values")
        if len(inside) > _DEEPEST:
            raise ValueError(f"it is nested over {_DEEPEST} deep")
