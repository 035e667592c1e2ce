"""`python -m earmark` is the `earmark` command."""

from earmark.cli import program

if __name__ == "__main__":
    program()
