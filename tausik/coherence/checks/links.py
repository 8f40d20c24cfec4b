"""Links in the docs to a file or an anchor that is not there."""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from tausik.coherence.api import BLOCK, WARN, Check, Finding, Project, hookimpl
from tausik.coherence.reading.prose import loosely
from tausik.coherence.tree import folders_above

# An address, a path from a site's root, a template, or a placeholder.
_IS_ELSEWHERE = re.compile(
    r"^([a-zA-Z][\w+.-]*:|/|~|www\.)|[{}$*<>|@\\]|\.\.\.|(^|/)path/to/|\.\./(blob|tree|raw|wiki|-)/"
).search
_NAMES_FILE = re.compile(
    r"(?i)\.(md|markdown|rst|txt|pyi?|ipynb|toml|cfg|ini|ya?ml|json|csv|sql|sh|png|jpe?g|gif|svg|webp|pdf|lock)$"
    r"|(^|/)(licen[sc]e|copying|notice|authors|changelog|makefile|dockerfile)$"
).search
_IS_TEMPLATE = re.compile(r"(?i)template|(^|/)_?(includes?|partials?)/").search  # it is shown from another place
_IS_GIVEN_BY_VIEWER = re.compile(r"(?i)top|readme.*|L\d+.*|fn.*\d|.*[./=].*|").fullmatch
_HAS_LABELS = re.compile(r"conf\.py|myst\.yml|_toc\.yml").fullmatch
_MAKES_SITE = re.compile(
    r"conf\.py|(mkdocs|myst|_config|_toc|_quarto)\.ya?ml|(book|hugo|zensical)\.toml|(docusaurus|astro)\.config\.\w+|\.nojekyll"
).fullmatch
_PAGE_SUFFIXES = (".rst", ".md", ".txt", ".ipynb", ".py", ".rst.in", "")
_MADE_BY_SPHINX = frozenset({"self", "genindex", "modindex", "py-modindex", "search"})
_NAVIGATION = re.compile(r"""\s*+- (?:[^#]*: ++)?["']?(\w[\w./-]*\.md)["']?\s*""").fullmatch
_DOCS_DIR = re.compile(r"""^docs_dir: *["']?([\w./-]+)""", re.MULTILINE).search


class _Link(NamedTuple):
    path: str
    line: int
    written: str
    target: str  # from the project's root
    anchor: str


@hookimpl
def tausik_checks() -> list[Check]:
    return [Check("links", _check)]


def _check(project: Project) -> Iterator[Finding]:
    links = [*_links(project), *_sphinx_pages(project), *_navigation(project)]
    missing = [link for link in links if not project.tree.may_have(link.target)]
    ignored = project.tree.ignored(link.target for link in missing)
    for link in missing:
        if link.target not in ignored and (severity := _of_missing_file(project, link)):
            message = f"the link to {link.written} is broken: there is no {link.target}"
            fix = "Correct the link, or remove it."
            yield Finding("broken-link", severity, link.path, link.line, message, fix, link.target)
    for link in links:
        if _lacks_anchor(project, link):
            severity = WARN if _is_in_site(project, link.path) or link.path.endswith(".rst") else BLOCK
            message = f"the link to {link.written} is broken: {link.target} has no such heading or anchor"
            fix = "Point it at a heading that the page has."
            yield Finding("broken-anchor", severity, link.path, link.line, message, fix, link.written)


def _links(project: Project) -> Iterator[_Link]:
    for path, document in project.documents.items():
        for line, written in () if _IS_TEMPLATE(path) else document.links:
            if written.startswith("/") and not _is_in_site(project, path):
                # A code host starts from the root. Only history tells that from an address of the project's own server.
                target = unquote(written[1:].partition("#")[0])
                if not project.tree.may_have(target) and target in project.former_files:
                    yield _Link(path, line, written, target, "")
            elif not _IS_ELSEWHERE(written):
                address, _, anchor = written.partition("#")
                name = unquote(address.partition("?")[0]).replace("\0", "")
                target = posixpath.normpath(posixpath.join(posixpath.dirname(path), name)) if name else path
                yield _Link(path, line, written, target, unquote(anchor).removeprefix("user-content-"))


def _sphinx_pages(project: Project) -> Iterator[_Link]:
    """Those that are missing, under the suffix that they had."""
    homes = project.tree.by_name.get("conf.py", ())
    for path, document in project.documents.items():
        home = next((one for one in folders_above(path) if one in homes), None) if document.pages else None
        if home is None or _IS_TEMPLATE(path):
            continue
        for line, written in document.pages:
            start = home if written.startswith("/") else posixpath.dirname(path)
            page = posixpath.normpath(posixpath.join(start, written.lstrip("/")))
            files = [page + suffix for suffix in _PAGE_SUFFIXES]
            if written.lstrip("/") not in _MADE_BY_SPHINX and not any(map(project.tree.has, files)):
                target = next((file for file in files if file in project.former_files), None)
                # A build makes whole folders of pages, as autosummary does.
                if target or posixpath.dirname(page) in project.tree.folders:
                    yield _Link(path, line, written, target or f"{page.removesuffix('.rst')}.rst", "")


def _navigation(project: Project) -> Iterator[_Link]:
    """The pages that MkDocs is told to list."""
    for name in ("mkdocs.yml", "mkdocs.yaml"):
        for home in project.tree.by_name.get(name, ()):
            path, section = posixpath.join(home, name), ""
            text = project.layout.text(path)
            pages = posixpath.join(home, found[1] if (found := _DOCS_DIR(text)) else "docs")
            for line, row in enumerate(text.split("\n"), 1):
                section = row.partition(":")[0] if row[:1].isalpha() else section
                if section == "nav" and (entry := _NAVIGATION(row[:1000])):
                    yield _Link(path, line, entry[1], posixpath.normpath(posixpath.join(pages, entry[1])), "")


def _of_missing_file(project: Project, link: _Link) -> str | None:
    """A site's build makes pages and addresses of its own, and a page may be included in another."""
    in_site = _is_in_site(project, link.path) or link.path.endswith((".rst", ".yml", ".yaml"))
    if link.target in project.former_files:
        return WARN if in_site and not _NAMES_FILE(link.target) else BLOCK
    if any(path.startswith(f"{link.target}/") for path in project.former_files):
        return WARN
    if not _NAMES_FILE(link.target) or re.match(r"[\w-]+\.(com|org|io|net|dev)/", link.written):
        return None
    if project.tree.has("PKG-INFO"):
        project.not_examined.append("links to files that this source release may have left out")
        return None
    is_from_root = project.tree.has(link.written.partition("#")[0].removeprefix("./"))
    return WARN if in_site or is_from_root else BLOCK


def _lacks_anchor(project: Project, link: _Link) -> bool:
    page = project.documents.get(link.target)
    if page is None or page.anchors is None or _IS_GIVEN_BY_VIEWER(link.anchor) or not loosely(link.anchor):
        return False
    # Under Sphinx, a bare anchor may be a label on any page, and those of reStructuredText are not read.
    is_label = link.written.startswith("#") and _is_in_site(project, link.path, _HAS_LABELS)
    return not is_label and loosely(link.anchor) not in page.anchors.split()


def _is_in_site(project: Project, path: str, is_marker: Callable[[str], object] = _MAKES_SITE) -> bool:
    """A site's settings are above its pages, or anywhere if those are in docs/. The README is not one of them."""
    homes = (folder for name, folders in project.tree.by_name.items() if is_marker(name) for folder in folders)
    return "/" in path and any(path.startswith((f"{home}/" if home else "", "doc/", "docs/")) for home in homes)
