"""Gates: checks of a change. A package adds one with the names in `tausik.gates.api`."""
