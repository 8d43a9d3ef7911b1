"""Contextual word vectors from a small transformer, run by ONNX Runtime."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coref.analysis.fetch import hub_file
from coref.analysis.languages import Encoder
from coref.analysis.records import Analysis

WINDOW = 100  # words; a longer sentence is encoded in parts
PIECES_A_WORD = 5  # and no more, which keeps a window within the transformer's 512 positions
_ATTENTION = re.compile(rb"/encoder/layer\.\d+/attention/self/Softmax_output_0")


class Attention(NamedTuple):
    given: NDArray[np.float32]  # (n_words, n_heads) from one word to each
    taken: NDArray[np.float32]  # (n_words, n_heads) from each to it
    vector: NDArray[np.float32]  # its last layer


class WordEncoder:
    def __init__(self, encoder: Encoder) -> None:
        from tokenizers import Tokenizer

        self.encoder = encoder
        tokenizer = Tokenizer.from_file(
            hub_file(encoder.repository, "tokenizer.json", encoder.revision)
        )
        tokenizer.padding = tokenizer.truncation = None
        self.tokenizer = tokenizer.compile()
        self.opener, self.unknown, self.closer = self.tokenizer.encode("[UNK]").ids
        self.path = Path(hub_file(encoder.repository, encoder.file, encoder.revision))
        self.session = _session(self.path.read_bytes(), encoder.layers)

    def __call__(self, analysis: Analysis) -> NDArray[np.float16]:
        """Return each token's vector, the mean of its word pieces'; shape (n_tokens, width)."""
        pieces = {word: self._pieces(word)[:PIECES_A_WORD] for word in set(analysis.lowered)}
        vectors = np.empty((len(analysis.tokens), self.encoder.width), np.float16)
        # One window a run: int8 activations are scaled over the whole input, so in a batch a
        # sentence's vectors would depend on its neighbours.
        for window in _windows(analysis):
            words = [pieces[word] for word in analysis.lowered[window]]
            layers = self.session.run(self.encoder.layers, self._inputs(words))
            sizes = np.array([len(word) for word in words])
            means = np.repeat(np.diag(1 / sizes).astype(np.float32), sizes, axis=1)
            vectors[window] = means @ np.concatenate(layers, axis=2)[0, 1:-1]
        return vectors

    def attend(self, words: Sequence[str], k: int) -> Attention:
        """Read up to 250 words together, across sentences, and see how word k relates to each."""
        pieces = [self._pieces(word)[:2] for word in words]
        firsts = np.cumsum([1, *map(len, pieces)])[:-1]
        session, names = self._attention_session
        states, *heads = session.run(["last_hidden_state", *names], self._inputs(pieces))
        given = np.vstack([layer[0, :, firsts[k]] for layer in heads])[:, firsts]
        taken = np.vstack([layer[0, :, :, firsts[k]] for layer in heads])[:, firsts]
        return Attention(given.T, taken.T, states[0, firsts[k]])

    @cached_property
    def _attention_session(self) -> tuple[Any, list[str]]:
        """A session of its own, since outputs in the middle of a layer make it slower."""
        model = self.path.read_bytes()
        names = sorted({name.decode() for name in _ATTENTION.findall(model)})
        return _session(model, names), names

    def _pieces(self, word: str) -> list[int]:
        return self.tokenizer.encode(word, add_special_tokens=False).ids or [self.unknown]

    def _inputs(self, words: Sequence[list[int]]) -> dict[str, Any]:
        ids = np.array([[self.opener, *(i for word in words for i in word), self.closer]])
        return {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}


def _session(model: bytes, outputs: Sequence[str]) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # A sentence is too little work to share.
    options.log_severity_level = 3
    model += b"".join(_as_output(name) for name in outputs if name.startswith("/"))
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def _windows(analysis: Analysis) -> Iterator[slice]:
    for sentence in analysis.sentences:
        for start in sentence[::WINDOW]:
            yield slice(start, min(start + WINDOW, sentence.stop))


def _as_output(tensor: str) -> bytes:
    """Return the protobuf `graph { output { name: tensor } }`; appended to a model, it merges."""
    message = tensor.encode()
    for field in (1, 12, 7):  # ValueInfoProto.name, GraphProto.output, ModelProto.graph
        message = bytes([field << 3 | 2, len(message)]) + message
    return message
