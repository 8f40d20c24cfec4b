"""The `tausik` program."""

import gc


def main() -> None:
    gc.set_threshold(20_000)  # a short command makes little garbage, and would go through its imports again and again
    from tausik.cli import main

    main.main()


if __name__ == "__main__":
    main()
