import json
import random
from typing import NamedTuple

import pytest

import coref
from coref.cli import main


@pytest.fixture(scope="session")
def resolver():
    return coref.load("en")


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def run(capfd):
    """Run the `coref` command in this process, where the pipelines are already loaded."""

    def run(*arguments):
        with pytest.raises(SystemExit) as end:
            main([str(argument) for argument in arguments])
        return Result(end.value.code, *capfd.readouterr())

    return run


def kitchen_story(rng):
    """A record with event types of its own, in which a noun refers back to its verb."""
    kinds = rng.sample(
        [
            ("baked", "baking", "Bake"),
            ("spilled", "spill", "Spill"),
            ("tasted", "tasting", "Taste"),
        ],
        2,
    )
    text, events, pronouns = "", [], []
    for chain, (verb, noun, kind) in enumerate(kinds):
        who, what = (
            rng.choice(["The cook", "A guest", "My aunt"]),
            rng.choice(["soup", "pie", "sauce"]),
        )
        text += f"{who} {verb} the {what}. "
        span = {"start": text.rindex(verb), "end": text.rindex(verb) + len(verb)}
        if rng.random() < 0.5:
            pronouns.append({"start": len(text), "end": len(text) + 4, "antecedent": span})
            text += "This happened at noon. "
        else:
            text += "It was salty. "
        events.append(span | {"type": kind, "chain": chain, "realis": "Actual"})
        events.append(events[-1] | {"start": len(text) + 4, "end": len(text) + 4 + len(noun)})
        text += f"The {noun} took a while. "
    return {"text": text, "events": events, "pronouns": pronouns}


@pytest.fixture(scope="session")
def kitchen(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("kitchen"), random.Random(0)
    for name, n in (("train", 40), ("dev", 8)):
        (folder / f"{name}.jsonl").write_text(
            "".join(json.dumps(kitchen_story(rng)) + "\n" for _ in range(n))
        )
    return folder
