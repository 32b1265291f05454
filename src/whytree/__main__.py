"""`python -m whytree` is the command line."""

from whytree.cli import main

raise SystemExit(main())
