"""Trigger, coreference and pronoun scores, equal to those of the CoNLL and TAC KBP scorers."""

from coref.scoring.files import score_files
from coref.scoring.mistakes import Mistake, find_mistakes
from coref.scoring.scores import Score, Scores, score, score_documents

__all__ = [
    "Mistake",
    "Score",
    "Scores",
    "find_mistakes",
    "score",
    "score_documents",
    "score_files",
]
