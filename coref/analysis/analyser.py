"""From text to an Analysis: the only module that touches spaCy's objects."""

import hashlib
import json
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from coref.analysis.encoder import Attention, WordEncoder
from coref.analysis.fetch import cache_folder, pipeline_location
from coref.analysis.languages import Encoder, check_script, find_language
from coref.analysis.normalise import Normalised, normalise
from coref.analysis.records import Analysis, Token
from coref.errors import InputError
from factorloom.archive import atomic_output

if TYPE_CHECKING:
    from spacy.language import Language as Pipeline
    from spacy.tokens import Doc

MAX_CHARACTERS = 5_000_000


class Analyser:
    """Parses texts of one language, and encodes their words. Its parts load on first use."""

    def __init__(self, lang: str = "en", *, encoder: bool = True) -> None:
        self.language = find_language(lang)
        self.encoder = self.language.encoder if encoder else None

    def load(self) -> None:
        load_pipeline(self.language.pipeline)
        if self.encoder:
            load_encoder(self.encoder)

    def __call__(self, text: str) -> Analysis:
        return self._analyse(self._normalise(text))

    def cached(self, text: str) -> Analysis:
        """Return the text's analysis from the user's cache, putting it there if it is new."""
        normalised = self._normalise(text)
        recipe = (self.language.pipeline, self.encoder, Token._fields, text, *normalised.blocks())
        name = hashlib.sha256(ascii(recipe).encode()).hexdigest()
        path = cache_folder() / "analyses" / f"{name}.npz"
        with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), np.load(path) as saved:
            tokens = list(map(Token._make, json.loads(saved["tokens"].tobytes())))
            return Analysis(self.language.code, tokens, saved["vectors"] if self.encoder else None)
        analysis = self._analyse(normalised)
        encoded = np.frombuffer(json.dumps(analysis.tokens).encode(), np.uint8)
        with suppress(OSError):  # A cache that can't be written costs only time.
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_output(path) as file:
                vectors = np.empty(0) if analysis.vectors is None else analysis.vectors
                np.savez(file, tokens=encoded, vectors=vectors)
        return analysis

    def from_spacy(self, doc: "Doc") -> Analysis:
        """Reuse another pipeline's parse. Offsets index `doc.text`."""
        for annotation, component in (("DEP", "parser"), ("POS", "tagger")):
            if len(doc) and not doc.has_annotation(annotation):
                raise InputError(
                    f"The spaCy pipeline has no {component}, and events are found from its output. "
                    f"Use a full pipeline, such as {self.language.pipeline}."
                )
        text = doc.text
        self._check(text)
        offsets = np.arange(len(text) + 1, dtype=np.int32)
        return self._assemble(Normalised(text, offsets[:-1], offsets[1:]), [(0, doc)])

    def _check(self, text: str) -> None:
        if len(text) > MAX_CHARACTERS:
            raise InputError(
                f"the text has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}. "
                "Split it into several documents."
            )
        check_script(text, self.language)

    def _normalise(self, text: str) -> Normalised:
        self._check(text)
        return normalise(text, self.language)

    def _analyse(self, normalised: Normalised) -> Analysis:
        blocks = list(normalised.blocks())
        if not blocks:
            return self._assemble(normalised, [])
        offsets, texts = zip(*blocks, strict=True)
        docs = load_pipeline(self.language.pipeline).pipe(texts, batch_size=8)
        return self._assemble(normalised, zip(offsets, docs, strict=True))

    def _assemble(self, source: Normalised, docs: Iterable[tuple[int, "Doc"]]) -> Analysis:
        tokens: list[Token] = []
        for offset, doc in docs:
            _append_tokens(tokens, doc, source, offset)
        analysis = Analysis(self.language.code, tokens)
        if self.encoder is None:
            return analysis
        return replace(analysis, vectors=load_encoder(self.encoder)(analysis))


@cache
def load_pipeline(name: str) -> "Pipeline":
    import spacy

    return spacy.load(pipeline_location(name))


@cache
def load_encoder(encoder: Encoder) -> WordEncoder:
    return WordEncoder(encoder)


def attention(analysis: Analysis, tokens: range, k: int) -> Attention:
    """Return how token k and each of the tokens attend to each other, for an encoded analysis."""
    assert analysis.language.encoder is not None
    words = analysis.lowered[tokens.start : tokens.stop]
    return load_encoder(analysis.language.encoder).attend(words, k - tokens.start)


def _append_tokens(tokens: list[Token], doc: "Doc", source: Normalised, offset: int) -> None:
    words = [word for word in doc if not word.is_space]
    index = {word.i: len(tokens) + k for k, word in enumerate(words)}
    sentence = tokens[-1].sentence if tokens else -1
    for span in doc.sents if words else ():
        words = [word for word in span if word.i in index]
        sentence += bool(words)
        for word in words:
            start = offset + word.idx
            token = Token(
                start=int(source.starts[start]),
                end=int(source.ends[start + len(word) - 1]),
                word=word.text,
                lemma=(word.lemma_ or word.text).lower(),
                pos=word.pos_,
                tag=word.tag_,
                dep=word.dep_,
                head=index.get(word.head.i, index[word.i]),
                entity_type=word.ent_type_,
                begins_name=word.ent_iob_ == "B",
                sentence=sentence,
            )
            tokens.append(token)
