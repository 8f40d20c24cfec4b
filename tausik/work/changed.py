"""Prints the places that differ from the baseline, for the pytest process, which does not import GitPython."""

import json
from pathlib import Path

from tausik.work import tasks
from tausik.work.baselines import change_of
from tausik.work.learning import places_in

if __name__ == "__main__":
    print(json.dumps(places_in(change_of(Path.cwd(), tasks.active(Path.cwd())))))
