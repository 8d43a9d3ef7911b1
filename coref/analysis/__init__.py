"""Tokens, dependencies, entities and word vectors of a text, as plain records."""

from coref.analysis.analyser import Analyser
from coref.analysis.records import Analysis, EntityMention, Token

__all__ = ["Analyser", "Analysis", "EntityMention", "Token"]
