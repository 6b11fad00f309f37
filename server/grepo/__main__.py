"""`python -m grepo`."""

import sys

if __name__ == "__main__":
    # `-m` puts the current folder first on the path, where a repository's own `rich/` or `numpy/`
    # would be imported in place of ours.
    if not sys.flags.safe_path:
        del sys.path[0]

    from grepo.cli import main

    main()
