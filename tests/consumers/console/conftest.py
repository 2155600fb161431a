import pytest

from support.console import Console


@pytest.fixture
def console(tmp_path):
    return Console(tmp_path / "console.db")
