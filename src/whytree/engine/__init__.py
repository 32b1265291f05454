"""Sorted columns, count tables, partitioning and the growing loop. It knows no algorithm by name."""
