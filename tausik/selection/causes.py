"""Why a node is affected, in words."""

from __future__ import annotations

from typing import NamedTuple

from tausik.selection import nodes
from tausik.selection.edges import Edge

_CHANGES = {
    nodes.SOURCE: "{} changed",
    nodes.FILE: "{} changed",
    nodes.EXISTS: "{} appeared or went away",
    nodes.LISTING: "the entries of {} changed",
    nodes.IMPORTABLE: "the modules in {} changed",
    nodes.LIBRARY: "{} changed",
    nodes.SITE: "the packages installed in {} changed",
    nodes.SETTINGS: "pytest's settings in {} changed",
    nodes.GLOB: "a file that matches {} changed",
    nodes.VARIABLE: "${} changed",
    nodes.VARIABLES: "one of the variables ${}* changed",
    nodes.TREE: "a file of the project changed",
    nodes.DATA: "a data file of the project changed",
    nodes.GIT_HEAD: "git's HEAD changed",
    nodes.DAY: "the date changed",
    nodes.ALWAYS: "{}",
}
# How a test, or shared work, is tied to a node; and whether that tie was seen or is assumed.
_TIES = {
    nodes.FILE: ("read {}", True),
    nodes.EXISTS: ("looked for {}", True),
    nodes.LISTING: ("listed {}", True),
    nodes.LIBRARY: ("used {}", True),
    nodes.SITE: ("can import from there", False),
    nodes.SETTINGS: ("ran under those settings", True),
    nodes.GLOB: ("has it as an input in the settings", False),
    nodes.VARIABLE: ("read ${}", True),
    nodes.VARIABLES: ("went through the variables, or gave them to a program", True),
    nodes.TREE: ("ran something whose reads cannot be seen", False),
    nodes.DATA: ("imports a library that reads files unseen", False),
    nodes.GIT_HEAD: ("asked git about the repository", False),
    nodes.DAY: ("ran code that may read the date", False),
    nodes.ALWAYS: ("runs every time", False),
    nodes.CODE: ("executed {}", True),
    nodes.LINE: ("executed {}", True),
    nodes.UNLINED: ("executed {}", True),
    nodes.NAME: ("was collected from {}", True),
    nodes.REQUEST: ("asks for the fixture {}", True),
    nodes.MEMBERS: ("takes tests or fixtures from {}", True),
    nodes.HANDLE: ("imported {} by a computed name", True),
    nodes.SURVEY: ("imported {} by a computed name", True),
    nodes.SURFACE: ("ran code from outside the project's files, which may use any name", False),
    nodes.WHOLE: ("imported {} before recording began", True),
    nodes.LISTED: ("listed the members of {}", True),
    nodes.LOOKUP: ("tried to import {}", True),
    nodes.IMPORT: ("imports {}", True),
    nodes.FIXTURE: ("uses the shared fixture {}", True),
    nodes.KEEPER: ("went through the cache in {}", True),
}


class Cause(NamedTuple):
    edge: Edge
    earlier: Cause | None = None
    length: int = 1

    def then(self, text: str, *, observed: bool = False) -> Cause:
        return Cause(Edge(text, observed), self, self.length + 1)

    def tied(self, who: str, key: str) -> Cause:
        kind, subject = nodes.split(key)
        phrase, observed = _TIES[kind]
        return self.then(f"{who} {phrase.format(subject)}", observed=observed)

    def chain(self) -> list[Edge]:
        edges = []
        cause: Cause | None = self
        while cause:
            edges.append(cause.edge)
            cause = cause.earlier
        return edges[::-1]


def fact(text: str) -> Cause:
    return Cause(Edge(text, observed=True))


def change_of(key: str) -> Cause:
    kind, subject = nodes.split(key)
    return fact(_CHANGES[kind].format(subject))
