"""Grid search on dev for the costs, k and L1."""

import itertools
import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from coref.document import Document
from coref.errors import InputError
from coref.model.config import Config
from coref.model.training import Corpus, Prepared, evaluate, fit, prepare
from coref.training import analysed, analyser_for, with_events

Grid = Mapping[str, Sequence[Any]]
# A full grid of all these has thousands of points, so they are searched one group at a time.
STAGES: list[Grid] = [
    {"false_trigger": [0.0, 0.5], "missed_trigger": [0.0, 0.5, 1.5], "wrong_type": [0.0, 1.0]},
    {"false_anaphor": [0.1, 1.0], "false_new": [1.0, 3.0], "wrong_link": [0.5, 1.0]},
    {"false_topic": [0.0, 0.5], "missed_topic": [0.0, 0.5], "wrong_topic": [0.0, 0.5]},
    {"k": [1, 2, 3, 4, 5]},
    {"l1": [0.0001, 0.001, 0.01]},
]
TUNABLE = (*(name for stage in STAGES for name in stage), "learning_rate", "epochs")

logger = logging.getLogger(__name__)


class Trial(NamedTuple):
    config: Config
    trigger_f: float
    avg_f: float


def tune(
    documents: Iterable[Document],
    dev: Iterable[Document],
    config: Config | None = None,
    grid: Grid | None = None,
    *,
    lang: str | None = None,
    workers: int = -1,
) -> list[Trial]:
    """Return every trial, the best first by trigger F + AVG-F. `workers=-1` uses every core."""
    from joblib import Parallel, delayed, effective_n_jobs

    best, documents = config or Config(), list(documents)
    for name, values in (grid or {}).items():
        if name not in TUNABLE or not values:
            raise InputError(
                f"{name} can't be tuned, or has no values. Choose from {', '.join(TUNABLE)}."
            )
        for value in values:
            best.updated({name: value})
    used = [True, True, best.topics, best.discourse, True]
    analyser = analyser_for(documents, best, lang)
    if not (held_out := with_events(analysed(list(dev), analyser))):
        raise InputError("The dev documents have no events to tune on.")
    prepared, trials = (
        prepare(with_events(analysed(documents, analyser)), best),
        dict[Config, Trial](),
    )
    for stage in [grid] if grid else itertools.compress(STAGES, used):
        points = (
            dict(zip(stage, values, strict=True)) for values in itertools.product(*stage.values())
        )
        configs = [c for c in dict.fromkeys(map(best.updated, points)) if c not in trials]
        logger.info("Trying %d settings of %s", len(configs), ", ".join(stage))
        n_jobs = max(min(effective_n_jobs(workers), len(configs)), 1)
        shares = (delayed(_try)(prepared, configs[k::n_jobs], held_out) for k in range(n_jobs))
        trials |= {
            trial.config: trial
            for share in Parallel(n_jobs, max_nbytes=None)(shares)
            for trial in share
        }
        best = min(trials.values(), key=_rank).config
    return sorted(trials.values(), key=_rank)


def _rank(trial: Trial) -> tuple[float, str]:
    return -(trial.trigger_f + trial.avg_f), trial.config.to_toml()


def _try(prepared: Prepared, configs: Sequence[Config], dev: Corpus) -> list[Trial]:
    results = ((config, evaluate(fit(prepared, config, dev), dev)) for config in configs)
    return [Trial(config, scores.trigger_f, scores.avg_f) for config, scores in results]
