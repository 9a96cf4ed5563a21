import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real images. Other tools' scores and the expected rates lie beside it."""
    if "BIODIST_DATA" not in os.environ:
        pytest.skip("BIODIST_DATA is not set")
    return Path(os.environ["BIODIST_DATA"]).resolve()


@pytest.fixture
def palms(tmp_path, monkeypatch):
    """An empty working directory but for `palms/`: six generated identities, seen twice."""
    from studies import write_palms

    monkeypatch.chdir(tmp_path)
    return write_palms(tmp_path / "palms")
