"""A project as a graph of pieces. Each piece is one mechanism, which takes a number from another and hands it on."""

import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import NamedTuple

NAME = re.compile(r"\w+\$")
CHOICE = re.compile(r"<<(.*?)>>|<n>", re.DOTALL)
# How a name gets to another module. The first is in every project.
STYLES = (
    *("from", "alias", "dotted", "module", "module alias", "relative", "relative module", "star", "local"),
    *("local module", "facade", "facade module", "star facade", "lazy facade", "package", "guarded", "rebound"),
    *("import_module", "getattr", "computed", "vars", "sys.modules", "module variable"),
    *("lazy name", "lazier facade", "lazier name"),
)
# The lazy imports of Python 3.15: a style above under the keyword, or with its module in `__lazy_modules__`.
_LISTABLE = ("from", "alias", "dotted", "module", "module alias", "relative", "facade", "facade module", "package")
DEFERRED_STYLES = (
    *(f"{means}: {style}" for means in ("keyword", "list") for style in _LISTABLE),
    *("keyword: relative module", "keyword: lazy name", "keyword: lazier name", "keyword: computed"),
)


class Part(NamedTuple):
    kind: str  # module, test, conftest, file or gives
    path: str
    text: str


def _parts(template: str) -> list[Part]:
    _, *cut = re.split(r"^--- *(\w*) *(.*)\n", template if template[:3] == "---" else "---\n" + template, flags=re.M)
    return [Part(kind or "module", path, text) for kind, path, text in zip(*[iter(cut)] * 3, strict=True)]


_TABLES = tomllib.loads(Path(__file__).with_name("mechanisms.toml").read_text("utf-8"))
_OLD_LINKS, _RECENT_LINKS, SINKS = (list(_TABLES[name]) for name in ("links", "recent-links", "sinks"))
LINKS = _OLD_LINKS + _RECENT_LINKS
MECHANISMS = {name: _parts(template) for table in _TABLES.values() for name, template in table.items()}


@dataclass
class Piece:
    mechanism: str
    source: int | None  # the piece that feeds it
    choices: list[int]
    modules: list[int]  # for each part; a module imports only from those with lower numbers
    styles: int  # a seed
    test_file: int
    expected: int = 0
    renamed: set[str] = field(default_factory=set)
    half_renamed: set[str] = field(default_factory=set)  # only where it is defined
    deleted: set[int] = field(default_factory=set)  # parts

    @property
    def parts(self) -> list[Part]:
        return MECHANISMS[self.mechanism]

    @property
    def options(self) -> list[int]:
        """How many values each choice has."""
        found = (match[1] for part in self.parts for match in CHOICE.finditer(part.text))
        return [9 if text is None else text.count("||") + 1 for text in found]

    def home(self, name: str) -> int:
        """A name belongs to the first part that has it."""
        return next(at for at, part in enumerate(self.parts) if name in NAME.findall(part.text))


@dataclass
class Project:
    """Each one draws on a few mechanisms and styles only: a coarse one would hide the faults of the others."""

    links: list[str]
    sinks: list[str]
    styles: list[str]
    options: str
    pieces: dict[int, Piece] = field(default_factory=dict)
    padding: dict[str, int] = field(default_factory=dict)  # by file: how many harmless additions
    missing: set[str] = field(default_factory=set)  # files
    broken: set[str] = field(default_factory=set)  # files that end in a statement which raises
    all_lazy: bool = False  # a conftest file makes each `from` import lazy

    def upstream(self, number: int | None) -> list[int]:
        return [] if number is None else [*self.upstream(self.pieces[number].source), number]

    def numbers(self, mechanisms: list[str]) -> list[int]:
        return [number for number, piece in self.pieces.items() if piece.mechanism in mechanisms]

    def last_module(self, number: int | None) -> int:
        return 0 if number is None else self.pieces[number].modules[-1]

    def add(self, random: Random, mechanisms: list[str], source: int | None) -> int:
        piece = Piece(random.choice(mechanisms), source, [], [], random.getrandbits(32), random.randrange(5))
        piece.choices = [0] * len(piece.options)
        module = random.randrange(8) if source is None else self.last_module(source)
        for part in piece.parts:
            module += 1 if part.path.endswith(".py") else random.choice((0, 1, 1, 2)) * (part.kind == "module")
            piece.modules.append(module)
        number = max(self.pieces, default=0) + 1
        self.pieces[number] = piece
        return number

    def add_chain(self, random: Random) -> None:
        links = [number for number in self.numbers(LINKS) if len(self.upstream(number)) < 4]
        number = random.choice(links) if links and random.random() < 0.3 else None
        for _ in range(random.choice((1, 2, 2, 3, 3, 4))):
            number = self.add(random, self.links, number)
            if random.random() < 0.2:
                self.add(random, self.sinks, number)
        for _ in range(random.choice((1, 2, 2))):
            self.add(random, self.sinks, number)


def generate(random: Random, *, recent: bool) -> Project:
    options = ["--continue-on-collection-errors"] * (random.random() < 0.8)
    options += ["--import-mode=importlib"] * (random.random() < 0.2)
    sinks, styles = [SINKS[0], *random.sample(SINKS, 2)], [STYLES[0], *random.sample(STYLES, 2)]
    project = Project(random.sample(_OLD_LINKS, 12), sinks, styles, " ".join(options))
    if recent:
        project.links += random.sample(_RECENT_LINKS, 3)
        project.styles[2:] = random.sample(DEFERRED_STYLES, 3)
        project.all_lazy = random.random() < 0.25
    for _ in range(5):
        project.add_chain(random)
    return project
