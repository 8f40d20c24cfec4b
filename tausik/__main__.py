"""The `tausik` program."""

import gc
import sys


def main() -> None:
    gc.set_threshold(20_000)  # a short command makes little garbage, and would go through its imports again and again
    if sys.argv[1:2] == ["hook"]:  # an agent's every edit waits for it, and click takes longer to import than it may
        from tausik.agents import hook

        hook.main(sys.argv[2:])
    from tausik.cli import main

    main.main()


if __name__ == "__main__":
    main()
