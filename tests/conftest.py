import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public tables and photos that docs/papers.md lists."""
    folder = os.environ.get("IRFRAME_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("IRFRAME_DATA is not set")
    return Path(folder)
