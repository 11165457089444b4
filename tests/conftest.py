import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data_dir():
    folder = os.environ.get("FASTHOUGH_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set FASTHOUGH_DATA to the folder of benchmark data sets")
    return Path(folder)
