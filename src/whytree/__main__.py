"""`python -m whytree` is the command line."""

from whytree.cli import main

if __name__ == "__main__":  # the workers of a local cluster import this module too
    raise SystemExit(main())
