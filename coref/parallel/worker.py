"""A worker process: it answers batches on its standard input until that closes."""

import logging
import os
import pickle
import sys
from contextlib import suppress


def serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not end up among the answers.
    logging.basicConfig(format="coref: %(message)s")
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):  # The parent is gone.
        while True:
            work, batch = pickle.load(sys.stdin.buffer)
            try:
                answer = work(batch)
            except Exception as error:
                answer = error
            pickle.dump(answer, answers)
            answers.flush()


if __name__ == "__main__":
    serve()
