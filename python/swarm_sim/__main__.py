"""The `swarm-sim` command, which also runs scenarios whose devices are in Python."""

import os
import signal
import sys
import sysconfig

from . import _native
from ._importing import Importer


def main() -> int:
    """Carries out this process's command line, and returns its exit status."""
    # The command handles Ctrl-C itself, as it does without Python.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    name, script = sys.argv[0], os.path.abspath(sys.argv[0])
    if os.path.basename(name) == "__main__.py":
        name, script = "swarm-sim", os.path.join(sysconfig.get_path("scripts"), "swarm-sim")
    # Standard output is for the result, so what a device prints goes beside the notes.
    sys.stdout = sys.stderr
    return _native.main(script, [name, *sys.argv[1:]], Importer())


if __name__ == "__main__":
    sys.exit(main())
