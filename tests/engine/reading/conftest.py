import pytest

from engine.reading.spec import Limits, Reading
from engine.reading.table import open_table
from tests.engine.reading.samples import COLUMNS


@pytest.fixture
def read(tmp_path):
    """Open text, bytes or a frame as a table of `COLUMNS`."""

    def opened(content, limits=None, **reading):
        if isinstance(content, str | bytes):
            path = tmp_path / "members"
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            content = path
        return open_table(content, COLUMNS, Reading(**reading), limits or Limits())

    return opened
