"""From annotated documents to a resolver."""

import logging
from collections.abc import Iterable, Sequence

from coref.analysis import Analyser
from coref.analysis.languages import find_language, language_code
from coref.document import Document
from coref.errors import InputError, located
from coref.model.config import Config
from coref.model.training import Corpus, fit, prepare
from coref.pronouns.lessons import make_lesson
from coref.pronouns.model import train_pronouns
from coref.resolver import Resolver
from coref.storage import Model

logger = logging.getLogger(__name__)


def train(
    documents: Iterable[Document],
    dev: Iterable[Document] = (),
    config: Config | None = None,
    *,
    lang: str | None = None,
) -> Resolver:
    """Learn events from the documents that have `events`, and pronouns from those with `pronouns`.

    `dev` chooses the epoch and calibrates the scores. `lang` is for documents that have none.
    """
    config, documents = config or Config(), list(documents)
    analyser = analyser_for(documents, config, lang)
    corpus, dev_corpus = analysed(documents, analyser), analysed(list(dev), analyser)
    events = pronouns = None
    if annotated := with_events(corpus):
        events = fit(prepare(annotated, config), config, with_events(dev_corpus))
    lessons = [make_lesson(*pair) for pair in corpus if pair[0].has_pronouns and config.pronouns]
    if any(lesson.n_event_pronouns for lesson in lessons):
        if analyser.language.code == "en":
            logger.info("Training the pronoun resolver")
            pronouns = train_pronouns(lessons, paper=config.paper_pronouns, seed=config.seed)
        else:
            logger.warning("Pronouns are resolved in English only, so theirs are not used.")
    if not events and not pronouns:
        raise InputError("The training documents have no events or pronouns to learn from.")
    return Resolver(Model(analyser.language.code, analyser.encoder is not None, events, pronouns))


def analyser_for(documents: Sequence[Document], config: Config, lang: str | None) -> Analyser:
    if not documents:
        raise InputError("There are no training documents.")
    language = find_language(lang or next((d.lang for d in documents if d.lang), "en"))
    return Analyser(language.code, encoder=config.encoder)


def analysed(documents: Sequence[Document], analyser: Analyser) -> Corpus:
    """Return each document with its analysis, which is cached on disk."""
    for document in documents:
        if not document.has_events and not document.has_pronouns:
            raise InputError(
                f'{document.place}: a record to learn from needs "events" or "pronouns".'
            )
        if document.lang and language_code(document.lang) != analyser.language.code:
            raise InputError(
                f'{document.place}: its "lang" is {document.lang!r}, but a model is for one '
                f"language, here {analyser.language.code!r}."
            )
    corpus = []
    for k, document in enumerate(documents):
        if k % 200 == 0:
            logger.info("Analysing documents from %d of %d", k + 1, len(documents))
        with located(document.place):
            corpus.append((document, analyser.cached(document.text)))
    return corpus


def with_events(corpus: Corpus) -> Corpus:
    return [(document, analysis) for document, analysis in corpus if document.has_events]
