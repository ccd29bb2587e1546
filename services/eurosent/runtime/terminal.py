"""Text for a person at a terminal."""

import sys


def note(message: str) -> None:
    """To standard error, which leaves standard output to the results."""
    print(message, file=sys.stderr)


def printable(line: str) -> str:
    r"""A stranger's post or model must not send control characters to the terminal.

    >>> printable("\x1b[2JGreek yields fall")
    ' [2JGreek yields fall'
    """
    line = line.replace("\n", " ")  # by far the most common, and then the quick test passes
    return line if line.isprintable() else "".join(c if c.isprintable() else " " for c in line)
