"""Pictures, plots and the report. They read the model alone, whichever algorithm grew it."""

from whytree.draw.files import check_picture_path, write_picture

__all__ = ["check_picture_path", "write_picture"]
