import runpy
from pathlib import Path

import numpy as np


def example(name):
    return runpy.run_path(str(Path(__file__).parents[1] / "examples" / f"{name}.py"))


def test_denoising_removes_most_of_the_noise():
    found = example("denoise")
    assert np.mean(found["restored"] != found["image"]) < 0.02


def test_the_code_corrects_every_bit():
    found = example("ldpc")
    assert (found["decoded"] == found["sent"]).all() and (
        (found["received"] > 0) != found["sent"]
    ).sum() > 500


def test_a_working_horn_shifts_the_blame_to_the_bulb():
    assert example("diagnosis")["story"] == {"battery": "full", "bulb": "blown"}


def test_the_tagger_goes_by_context():
    assert "".join(example("tagger")["tags"]) == "DNVDN"
