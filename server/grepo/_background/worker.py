"""Where every worker starts. Installed git hooks name this module, so it cannot move."""

import sys

from grepo.background.worker import main

if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
