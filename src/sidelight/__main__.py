"""`python -m sidelight` is the `sidelight` command."""

from sidelight.cli import main

if __name__ == "__main__":
    main()
