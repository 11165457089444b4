import pytest

from fasthough import Detector
from tests.naive.templates import bracket


@pytest.fixture(scope="session")
def detector():
    return Detector().fit_templates([bracket()])
