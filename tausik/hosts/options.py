"""The project's settings for agents."""

from pathlib import Path
from typing import NamedTuple

from tausik.config.settings import project_tier
from tausik.errors import TausikError
from tausik.hosts.declaration import FEATURES, HOSTS, OUTPUT, READ, WRITE


class Options(NamedTuple):
    write_gate: bool
    caveman: bool
    read_window: int  # calls; 0 is off
    output_cap: int  # bytes; 0 is off
    differences: dict[str, str]  # HOST.FEATURE -> why that host goes without it

    @property
    def off(self) -> set[str]:
        switches = {WRITE: self.write_gate, READ: self.read_window, OUTPUT: self.output_cap}
        return {event for event, is_on in switches.items() if not is_on}


def options_of(root: Path) -> Options:
    values = project_tier(root).values
    ledger = values.get("read_ledger", {})
    for name in values.get("host_differences", ()):
        host, _, feature = name.partition(".")
        if host not in HOSTS or feature not in FEATURES:
            fix = f"Join one of {', '.join(HOSTS)} to one of {', '.join(FEATURES)}."
            raise TausikError("settings-invalid", f"host_differences has {name!r}, which is no HOST.FEATURE", fix)
    return Options(
        values.get("write_gate", True),
        values.get("output_mode") == "caveman",
        ledger.get("window_calls", 20) if ledger.get("enabled") else 0,
        values.get("output_cap_bytes", 0),
        values.get("host_differences", {}),
    )
