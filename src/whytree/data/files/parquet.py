"""Parquet, whose columns come with their types."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from whytree.data.files.cells import Cells, check_width
from whytree.errors import DataError


def read_parquet(source: bytes | str) -> Cells:
    """`source` is a file's content, or the absolute path of a folder of files."""
    try:
        if isinstance(source, bytes):
            file = pyarrow.parquet.ParquetFile(pa.BufferReader(source))
            check_width(len(file.schema_arrow))
            table = file.read()
        else:
            table = pyarrow.parquet.read_table(source)
        # pandas stores a frame's row labels as columns, which would pass for predictors.
        kept = [index for index, name in enumerate(table.column_names) if not name.startswith("__index_level_")]
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        what = (
            "The Parquet file is damaged or cut short" if isinstance(source, bytes) else "This is no folder of Parquet"
        )
        raise DataError(f"{what} ({str(error).splitlines()[0]}). Name a whole data file.") from None
    table = table.select(kept)
    columns = [column.cast(pa.string()) if column.type == pa.string_view() else column for column in table.columns]
    return Cells(table.column_names, columns, np.arange(len(table)) + 1, unit="row", typed=True)
