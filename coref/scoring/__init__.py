"""Trigger, coreference and pronoun scores, equal to those of the CoNLL and TAC KBP scorers."""

from coref.scoring.scores import Score, Scores, score, score_documents

__all__ = ["Score", "Scores", "score", "score_documents"]
