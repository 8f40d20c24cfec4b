"""The things that a test can depend on. A key is a kind followed by a subject; a node is the key's number.

Child interpreters import this module at start-up, so it imports next to nothing.
"""

from zlib import crc32

# Inputs: fingerprinted before each run.
SOURCE = "source:"  # a Python file, compared by meaning
FILE = "file:"  # a file's bytes
EXISTS = "exists:"  # whether a path is a file, a folder or absent
LISTING = "listing:"  # the names in a folder
IMPORTABLE = "importable:"  # the names in a folder that an import could find
LIBRARY = "library:"  # an installed module or program
SITE = "site:"  # the distributions installed in a folder
SETTINGS = "settings:"  # pytest's part of a settings file
GLOB = "glob:"  # every file that a pattern of the `inputs` setting matches
VARIABLE = "variable:"
VARIABLES = "variables:"  # all whose names start with the subject
TREE = "tree:"  # every file of the project, for a program whose reads cannot be seen
DATA = "data:"  # every file that is neither Python nor prose, for a library that opens files from C
GIT_HEAD = "git-head:"
DAY = "day:"
ALWAYS = "always:"  # never the same twice; the subject says why

# Parts of Python files: marked by the analysis of a change.
CODE = "code:"  # PATH::QUALNAME ran
LINE = "line:"  # PATH::QUALNAME ran a line with this text
UNLINED = "unlined:"  # PATH::QUALNAME may have run any of its lines
NAME = "name:"  # PATH::NAME, the top-level name under which a test was collected
REQUEST = "request:"  # a fixture was asked for by this name
MEMBERS = "members:"  # pytest looks through this module for tests and fixtures
HANDLE = "handle:"  # the module was imported by a computed name, to look names up in it
SURVEY = "survey:"  # the same, by code that may go through all its names
SURFACE = "surface:"  # the module served code that we cannot read, such as `python -c`
WHOLE = "whole:"  # the module was imported before recording began
LISTED = "listed:"  # dir() was called on a class of this name, on a subclass or on an instance
LOOKUP = "lookup:"  # an import of this name failed
LAZINESS = "laziness:"  # how the session chooses the imports that are lazy; with "all", it makes them all so

# Shared work: each has dependencies of its own, and passes them on to whoever uses its result.
IMPORT = "import:"
FIXTURE = "fixture:"
KEEPER = "keeper:"  # PATH::QUALNAME stores what it computes for later calls
SESSION = "session:"

# Said by a sensor, never stored.
MADE = "made:"  # the run itself created this path
MADE_FILE = "made-file:"
WRITTEN = "written:"  # the run itself wrote to this file, which was there before
PYTHON_CHILD = "python-child:"  # an interpreter was started, and owes a report
PORT = "port:"  # the run listens on this address
CONNECTION = "connection:"

LAMBDAS = "<lambda>"  # the unit of all the lambdas that stand outside any function


def node(key: str) -> int:
    """Two keys may share a number. That runs a spare test, and never hides one."""
    return crc32(key.encode("utf-8", "surrogatepass"))


def line(function: str, text: bytes) -> str:
    return f"{LINE}`{text.strip().decode('utf-8', 'replace')}` in {function}"


def may_have_lines(function: str) -> bool:
    """Of PATH::QUALNAME. A test has few callers to tell apart."""
    return not function.rpartition("::")[2].rpartition(".")[2].startswith("test")


def split(key: str) -> tuple[str, str]:
    cut = key.index(":") + 1
    return key[:cut], key[cut:]
