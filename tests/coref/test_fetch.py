from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

import coref
from coref.analysis import fetch


@pytest.fixture
def download(tmp_path, monkeypatch):
    """Stand in for conda-forge: unpack a pipeline, and then do what the test says."""
    monkeypatch.setenv("FACTORLOOM_CACHE", str(tmp_path))

    def set_up(afterwards):
        def unpack(name, draft):
            folder = draft / "package" / "site-packages" / name / f"{name}-3.8.0"
            folder.mkdir(parents=True)
            (folder / "meta.json").write_text("{}")
            afterwards()

        monkeypatch.setattr(fetch, "_download", unpack)

    return set_up


@pytest.mark.parametrize(
    ("fault", "seen"),
    [(OSError("no network"), coref.InputError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_failed_fetch_leaves_nothing_and_says_what_to_install(download, tmp_path, fault, seen):
    def fail():
        raise fault

    download(fail)
    with pytest.raises(seen, match="spacy download xx_none" if seen is coref.InputError else None):
        fetch.pipeline_location("xx_none")
    assert [*(tmp_path / "pipelines").iterdir()] == []


def test_concurrent_fetches_both_get_the_whole_pipeline(download, tmp_path):
    download(Barrier(2).wait)
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(fetch.pipeline_location, ["xx_none"] * 2)
    assert [first] == [second] == [*(tmp_path / "pipelines").iterdir()] and (
        first / "meta.json"
    ).exists()
