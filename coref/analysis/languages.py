"""Everything that differs between languages, as data."""

import re
from dataclasses import dataclass

from coref.errors import InputError

HAN = "\u3400-\u9fff\uf900-\ufaff"
_WORD = re.compile(rf"[{HAN}]{{1,2}}|[^\W\d_{HAN}]+")


@dataclass(frozen=True)
class Encoder:
    """An ONNX export of a transformer on the Hugging Face Hub."""

    repository: str
    revision: str
    file: str
    layers: tuple[str, ...]  # names of the tensors that make up a word's vector
    width: int  # of that vector


@dataclass(frozen=True)
class Language:
    code: str
    name: str
    pipeline: str
    script: str  # a character class
    spaced: bool  # whether spaces divide words
    encoder: Encoder | None
    # Dependency labels, as the pipeline's parser gives them.
    subjects: frozenset[str]
    passive_subjects: frozenset[str]
    objects: frozenset[str]
    prepositions: frozenset[str]
    noun_modifiers: frozenset[str]
    # Words, in lower case.
    agent_markers: frozenset[str]
    patient_markers: frozenset[str]
    place_markers: frozenset[str]
    undergone: frozenset[str]  # verbs whose subject is their patient
    pronouns: dict[str, str]  # third person only, each with what it can stand for


def _words(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _pronouns(**kinds: str) -> dict[str, str]:
    return {word: kind for kind, words in kinds.items() for word in words.split()}


ENGLISH = Language(
    code="en",
    name="English",
    pipeline="en_core_web_md",
    script="A-Za-z\u00c0-\u024f",
    spaced=True,
    encoder=Encoder(
        repository="Xenova/all-MiniLM-L6-v2",
        revision="751bff37182d3f1213fa05d7196b954e230abad9",
        file="onnx/model_quantized.onnx",
        layers=("/encoder/layer.3/output/LayerNorm/Add_1_output_0", "last_hidden_state"),
        width=768,
    ),
    subjects=_words("nsubj csubj"),
    passive_subjects=_words("nsubjpass csubjpass"),
    objects=_words("dobj"),
    prepositions=_words("prep agent dative"),
    noun_modifiers=_words("compound nmod amod"),
    agent_markers=_words("by"),
    patient_markers=_words("of on against"),
    place_markers=_words("in at near outside inside across to into off"),
    undergone=_words("die perish drown succumb"),
    pronouns=_pronouns(
        male="he him his himself",
        female="she her hers herself",
        thing="its itself",  # A bare "it" too often stands for an event, or for nothing.
        plural="they them their theirs themselves",
    ),
)

CHINESE = Language(
    code="zh",
    name="Chinese",
    pipeline="zh_core_web_sm",
    script=HAN,
    spaced=False,
    encoder=None,
    subjects=_words("nsubj nsubj:xsubj nmod:topic"),
    passive_subjects=_words("nsubjpass"),
    objects=_words("dobj"),
    prepositions=_words("nmod:prep"),
    noun_modifiers=_words("compound:nn nmod:assmod nmod amod"),
    agent_markers=_words("被 由"),
    patient_markers=_words("对 针对 将 把"),
    place_markers=_words("在 于 到 至 往"),
    undergone=_words("死 亡 死亡 身亡 遇难 丧生 罹难 伤 受伤 重伤 轻伤 中毒"),
    pronouns=_pronouns(male="他", female="她", thing="它", plural="他们 她们 它们"),
)

LANGUAGES = {language.code: language for language in (ENGLISH, CHINESE)}


_ALIASES = {"eng": "en", "english": "en", "zho": "zh", "cmn": "zh", "chinese": "zh"}


def language_code(tag: str) -> str:
    """Return "en" for "EN", "en-GB", "en_US" or "English"."""
    match = re.fullmatch(r"([a-z]+)(?:[-_](?:[a-z]{2}|han[st]))*", tag.strip().lower())
    return _ALIASES.get(match[1], match[1]) if match else tag


def find_language(tag: str) -> Language:
    code = language_code(tag)
    if code not in LANGUAGES:
        raise InputError(f"the language {tag!r} is not supported. Choose {' or '.join(LANGUAGES)}.")
    return LANGUAGES[code]


def check_script(text: str, language: Language) -> None:
    """Raise InputError if most of the text's words are in a script other than the language's."""
    if language.spaced and text.isascii():
        return
    initials = "".join(word[0] for word in _WORD.findall(text))

    def share(language: Language) -> float:
        return len(re.findall(f"[{language.script}]", initials)) / len(initials)

    if initials and share(language) < 0.5:
        likeliest = max(LANGUAGES.values(), key=share)
        advice = f"There are models for {' and '.join(x.name for x in LANGUAGES.values())} only."
        if share(likeliest) >= 0.5:
            advice = f'If it is {likeliest.name}, pass --lang {likeliest.code} or set its "lang".'
        raise InputError(
            f"{1 - share(language):.0%} of the text is in a script that the {language.name} "
            f"model wasn't trained on. {advice}"
        )
