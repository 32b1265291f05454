import io
import warnings

import pytest

from whytree.data.files import read_table


@pytest.fixture
def read():
    """Read text or bytes. A warning that a test does not expect is a failure."""

    def read(content, **options):
        return read_table(io.BytesIO(content.encode() if isinstance(content, str) else content), **options)

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        yield read
