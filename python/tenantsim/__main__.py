"""The `tenantsim` command. It runs the compiled program that is bundled with this package."""

import os
import signal
import sys

from tenantsim.commands import PROGRAM


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that.
    os.execv(PROGRAM, ["tenantsim", *sys.argv[1:]])


if __name__ == "__main__":
    main()
