"""Starts the `sluice` program. This is outside the package, whose import would load NumPy."""

import os
import signal
import sys


def main() -> None:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(__file__), "sluice", "bin", "sluice")
    os.execv(program, ["sluice", *sys.argv[1:]])
