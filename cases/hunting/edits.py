"""Changes to a project. Each returns what it did, in a few words."""

from collections.abc import Callable
from random import Random

from hunting.project import LINKS, NAME, SINKS, Project
from hunting.rendering import render

# Each is given a piece that feeds a green test, if there is one: a red test runs whatever the selector thinks.
Edit = Callable[[Project, Random, int], str | None]


def choose_again(project: Project, random: Random, number: int) -> str | None:
    piece = project.pieces[number]
    if not piece.options:
        return None
    at = random.randrange(len(piece.options))
    piece.choices[at] = (piece.choices[at] + random.randrange(1, piece.options[at])) % piece.options[at]
    return f"choice {at} is now {piece.choices[at]}"


def rewire(project: Project, random: Random, number: int) -> str | None:
    piece = project.pieces[number]
    earlier = [other for other in project.numbers(LINKS) if other < number and other != piece.source]
    if not (sources := [other for other in earlier if project.last_module(other) < piece.modules[0]]):
        return None
    piece.source = random.choice(sources)
    return f"fed by {piece.source}"


def _some_name(project: Project, random: Random, number: int) -> set[str]:
    names = [name for part in project.pieces[number].parts if part.kind == "module" for name in NAME.findall(part.text)]
    paths = "".join(part.path for part in project.pieces[number].parts)
    names = [name for name in names if name not in paths]
    return {random.choice(names)} if names else set()


def rename(project: Project, random: Random, number: int) -> str:
    project.pieces[number].renamed ^= _some_name(project, random, number)
    return "a name is changed everywhere"


def rename_by_half(project: Project, random: Random, number: int) -> str:
    project.pieces[number].half_renamed ^= _some_name(project, random, number)
    return "a name is changed, and its users are not"


def delete_part(project: Project, random: Random, number: int) -> str:
    piece = project.pieces[number]
    piece.deleted ^= {random.randrange(len(piece.parts))}
    return "a part is deleted"


def delete_file(project: Project, random: Random, _number: int) -> str:
    path = random.choice([path for path in render(project) if path != "pytest.ini"])
    project.missing.add(path)
    return f"{path} is deleted"


def break_import(project: Project, random: Random, _number: int) -> str:
    path = random.choice([path for path in render(project) if path.startswith("app/") and path.endswith(".py")])
    project.broken.add(path)
    return f"{path} raises when it is imported"


def move(project: Project, random: Random, number: int) -> str | None:
    piece = project.pieces[number]
    if piece.mechanism in SINKS:
        piece.test_file = random.randrange(6)
        return "moved to another file"
    if piece.modules[0] <= project.last_module(piece.source) + 1:
        return None
    piece.modules[0] -= 1
    return "moved to another module"


def import_otherwise(project: Project, random: Random, number: int) -> str:
    project.pieces[number].styles = random.getrandbits(32)
    return "imports in another style"


def pad(project: Project, random: Random, _number: int) -> str:
    path = random.choice([path for path in render(project) if path.endswith(".py")])
    project.padding[path] = project.padding.get(path, 0) + 1
    return f"{path} gets a comment or a spare function"


def add_test(project: Project, random: Random, number: int) -> str | None:
    if number not in project.numbers(LINKS):
        return None
    project.add(random, project.sinks, project.add(random, project.links, number))
    return "feeds new code with a new test"


WEIGHTS: dict[Edit, int] = {choose_again: 80, rewire: 5, rename_by_half: 3, delete_part: 3, delete_file: 1}
WEIGHTS |= {add_test: 2, rename: 2, move: 3, import_otherwise: 3, pad: 1, break_import: 4}
