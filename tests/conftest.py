import pytest

from tests.support import find_reference, require


@pytest.fixture
def reference():
    found = find_reference()
    require(found, "WHYTREE_REFERENCE does not name the folder of the reference pack")
    return found
