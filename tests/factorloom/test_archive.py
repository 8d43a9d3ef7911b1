import numpy as np
import pytest

from factorloom.archive import atomic_output, read_archive, write_archive


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "model"
    write_archive(path, "toy", 2, {"note": "é"}, {"a/b": np.arange(1000.0)})
    return path


def test_round_trip(saved):
    header, arrays = read_archive(saved, "toy", 2)
    assert header == {"note": "é"}
    np.testing.assert_array_equal(arrays["a/b"], np.arange(1000.0))


def test_foreign_newer_and_truncated_files_are_named(saved):
    with pytest.raises(ValueError, match="model is a toy file, not a CRF file"):
        read_archive(saved, "CRF", 2)
    with pytest.raises(ValueError, match="format version 2"):
        read_archive(saved, "toy", 1)
    saved.write_bytes(saved.read_bytes()[:500])
    with pytest.raises(ValueError, match="model is damaged"):
        read_archive(saved, "toy", 2)


def test_failed_write_keeps_the_earlier_file(saved):
    before = saved.read_bytes()
    with pytest.raises(KeyError), atomic_output(saved) as file:
        file.write(b"half")
        raise KeyError
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]
