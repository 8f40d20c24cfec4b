"""`python -m tausik`."""

from tausik.cli.main import main

if __name__ == "__main__":
    main()
