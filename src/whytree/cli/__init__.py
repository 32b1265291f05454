"""The `whytree` command."""
