import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# No deadline: a first call compiles its kernel.
settings.register_profile(
    "quick",
    deadline=None,
    derandomize=True,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile(
    "thorough", settings.get_profile("quick"), derandomize=False, max_examples=2000
)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(scope="session")
def data():
    """The folder of other people's corpora and reference values."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("FACTORLOOM_DATA", default))
    if not folder.is_dir():
        pytest.skip("needs the reference data: set FACTORLOOM_DATA")
    return folder
