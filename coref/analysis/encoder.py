"""Contextual word vectors from a small transformer, run by ONNX Runtime."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from coref.analysis.fetch import hub_file
from coref.analysis.languages import Encoder
from coref.analysis.records import Analysis

WINDOW = 100  # words; a longer sentence is encoded in parts
PIECES_A_WORD = 5  # and no more, which keeps a window within the transformer's 512 positions


class WordEncoder:
    def __init__(self, encoder: Encoder) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        self.encoder = encoder
        tokenizer = Tokenizer.from_file(
            hub_file(encoder.repository, "tokenizer.json", encoder.revision)
        )
        tokenizer.padding = tokenizer.truncation = None
        self.tokenizer = tokenizer.compile()
        self.opener, self.unknown, self.closer = self.tokenizer.encode("[UNK]").ids
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # A sentence is too little work to share.
        options.log_severity_level = 3
        model = Path(hub_file(encoder.repository, encoder.file, encoder.revision)).read_bytes()
        model += b"".join(_as_output(name) for name in encoder.layers if name.startswith("/"))
        self.session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])

    def __call__(self, analysis: Analysis) -> NDArray[np.float16]:
        """Return each token's vector, the mean of its word pieces'; shape (n_tokens, width)."""
        pieces = {
            word: self.tokenizer.encode(word, add_special_tokens=False).ids[:PIECES_A_WORD]
            or [self.unknown]
            for word in set(analysis.lowered)
        }
        vectors = np.empty((len(analysis.tokens), self.encoder.width), np.float16)
        # One window a run: int8 activations are scaled over the whole input, so in a batch a
        # sentence's vectors would depend on its neighbours.
        for window in _windows(analysis):
            words = [pieces[word] for word in analysis.lowered[window]]
            ids = np.array([[self.opener, *(i for word in words for i in word), self.closer]])
            inputs = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
            }
            states = np.concatenate(self.session.run(self.encoder.layers, inputs), axis=2)[0, 1:-1]
            sizes = np.array([len(word) for word in words])
            means = np.repeat(np.diag(1 / sizes).astype(np.float32), sizes, axis=1)
            vectors[window] = means @ states
        return vectors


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
