"""The model, and its file: a zip of a JSON manifest, plain arrays and an optional head.

Loading checks the content hash and every shape, because kernels do not check indices.
"""

import hashlib
import io
import zipfile
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import accumulate
from pathlib import Path
from typing import IO

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike

from eurosent_core.errors import InputError
from eurosent_core.kernels.arrays import Floats, Weights
from eurosent_core.model.gate import Gate
from eurosent_core.model.recipe import Recipe
from eurosent_core.records import CLASSES
from eurosent_core.text.language_packs import (
    FORMAT_1_GRAMMAR,
    MAX_LANGUAGES,
    LanguagePack,
    LanguageSet,
)
from eurosent_core.text.lexicon import Lexicon, expand

FORMAT_VERSION = 2
DEFAULT_MODEL = Path(__file__).parent / "default.model"
MAX_UNPACKED_BYTES = 2 << 30
MAX_UNPACK_RATIO, UNPACK_ALLOWANCE_BYTES = 500, 64 << 20
MAX_LEXICON_SPELLINGS = 500_000
LARGEST_WEIGHT = 1e18  # sums and differences of these still fit in 32 bits
DOMAINS = 3  # general news, the euro area's in English, and the euro area's in other languages
_FORMAT_1_DOMAINS = 2


class Head(Struct, frozen=True):
    """A learner that the lab serves; its bytes mean nothing here."""

    kind: str
    data: bytes


class TrainingSet(Struct, frozen=True):
    name: str
    rows: int


@dataclass(frozen=True, eq=False)
class Model:
    """Has a `head`, or else `weights` [domain, term, class] and `bias` [domain, class].

    Classes are in `CLASSES` order. `classes` names those that training saw. `lexicon` lies over
    that of each of the `packs`. A model of format 1 has no packs, and is saved as format 1.
    """

    recipe: Recipe
    vocabulary: list[str]
    idf: Floats
    classes: tuple[str, ...]
    lexicon: Lexicon
    gate: Gate
    weights: Weights | None = None
    bias: Weights | None = None
    head: Head | None = None
    languages: tuple[str, ...] = ("en",)
    data: tuple[TrainingSet, ...] = ()
    trained_period: tuple[str, str] | None = None
    packs: dict[str, LanguagePack] = field(default_factory=dict)
    foreign_words: tuple[str, ...] = ()
    stored_id: str | None = field(default=None, init=False)

    @property
    def id(self) -> str:
        return self.stored_id or _content_hash(_members(self))

    @property
    def language_set(self) -> LanguageSet:
        if self.packs:
            return LanguageSet(self.packs, self.lexicon, list(self.foreign_words))
        english = LanguagePack(FORMAT_1_GRAMMAR, Lexicon(), dict.fromkeys(self.gate.words, 1))
        return LanguageSet(dict.fromkeys(self.languages, english), self.lexicon, is_format_1=True)

    def reading(self, languages: LanguageSet) -> "Model":
        """The same model, which reads with these languages."""
        if languages.is_format_1:
            return replace(self, lexicon=languages.lexicon)
        return replace(
            self, lexicon=languages.lexicon, languages=tuple(languages.packs),
            packs=languages.packs, foreign_words=tuple(languages.foreign_words),
        )  # fmt: skip


class _Manifest(Struct, frozen=True, omit_defaults=True):
    """What a later format adds has a default, so that an older model keeps its bytes and its id."""

    recipe: Recipe
    vocabulary: list[str]
    classes: tuple[str, ...]
    lexicon: Lexicon
    gate: Gate
    head: str | None
    languages: tuple[str, ...]
    data: tuple[TrainingSet, ...]
    trained_period: tuple[str, str] | None
    packs: dict[str, LanguagePack] = {}
    foreign_words: tuple[str, ...] = ()


class _Stamp(Struct, frozen=True):
    version: int
    id: str = ""


def _members(model: Model) -> dict[str, bytes]:
    manifest = _Manifest(
        model.recipe, model.vocabulary, model.classes, model.lexicon, model.gate,
        model.head.kind if model.head else None, model.languages, model.data, model.trained_period,
        model.packs, model.foreign_words,
    )  # fmt: skip
    members = {"manifest.json": msgspec.json.encode(manifest)}
    arrays = (
        ("idf", model.idf, "<f8"),
        ("weights", model.weights, "<f4"),
        ("bias", model.bias, "<f4"),
    )
    for name, array, dtype in arrays:
        if array is not None:
            buffer = io.BytesIO()
            np.save(buffer, np.ascontiguousarray(array, dtype), allow_pickle=False)
            members[f"{name}.npy"] = buffer.getvalue()
    if model.head:
        members["head"] = model.head.data
    return members


def _content_hash(members: dict[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name, content in sorted(members.items()):
        digest.update(f"{name} {len(content)}\n".encode())
        digest.update(content)
    return digest.hexdigest()[:12]


def save_model(model: Model, path: Path) -> None:
    """The same model gives the same bytes, and a reader never sees half a file."""
    members = _members(model)
    stamp = msgspec.json.encode(
        _Stamp(FORMAT_VERSION if model.packs else 1, _content_hash(members))
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(path.name + ".part")
    try:
        with zipfile.ZipFile(unfinished, "w") as archive:
            for name, content in {"eurosent.json": stamp, **members}.items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def load_model(path: Path | str | None = None) -> Model:
    """No path, or "default", is the built-in model."""
    path = DEFAULT_MODEL if path is None or str(path) == "default" else Path(path)
    if not path.is_file():
        raise InputError(f"There is no model file at {path}. Make one with `eurosent train`.")
    with path.open("rb") as file:
        try:
            with _opened(file) as archive:
                members = {each.filename: _content(archive, each) for each in archive.infolist()}
            stamp = msgspec.json.decode(members.pop("eurosent.json"), type=_Stamp)
            if stamp.version > FORMAT_VERSION:
                raise InputError(
                    f"{path} has model format {stamp.version}, and this eurosent reads up to "
                    f"{FORMAT_VERSION}. Upgrade eurosent."
                )
            if stamp.id != _content_hash(members):
                raise ValueError("its content does not match its hash")
            model = _unpack(members)
            if path != DEFAULT_MODEL:  # a test checks that one, and every command starts sooner
                check_values(model)
        except InputError:
            raise
        except Exception as error:  # zipfile and numpy fail in many ways on odd input
            cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:200]
            raise InputError(
                f"{path} is damaged or not a eurosent model ({cause}): copy or train it again."
            ) from None
    object.__setattr__(model, "stored_id", stamp.id)
    return model


def _opened(file: IO[bytes]) -> zipfile.ZipFile:
    """Raises ValueError for one that could unpack to too much."""
    most = min(
        max(UNPACK_ALLOWANCE_BYTES, MAX_UNPACK_RATIO * file.seek(0, io.SEEK_END)),
        MAX_UNPACKED_BYTES,
    )
    archive = zipfile.ZipFile(file)
    if sum(member.file_size for member in archive.infolist()) > most:
        raise ValueError(f"it unpacks to over {most >> 20:,} MiB")
    # With other methods, zipfile unpacks more than a member declares.
    if {m.compress_type for m in archive.infolist()} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise ValueError("it is packed in an unknown way")
    return archive


def _content(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    with archive.open(member) as file:
        return file.read(member.file_size)  # with no size, all is unpacked before it is cut


def check_values(model: Model) -> None:
    """Raises ValueError for what training never writes, though it has the right shape."""
    gate = model.gate
    if not model.classes or len(set(model.classes)) < max(len(model.classes), 1 + bool(model.head)):
        raise ValueError("its classes are missing or repeated")
    if len(set(model.vocabulary)) < len(model.vocabulary):
        raise ValueError("its terms are repeated")
    if any(term.count(" ") > 2 for term in model.vocabulary):
        raise ValueError("a term has over three parts")
    numbers = model.idf, model.weights, model.bias, gate.word_weights, gate.cue_weights, gate.bias
    if not all(_in_range(each) for each in numbers if each is not None):
        raise ValueError("a weight is out of range")
    for day in model.trained_period or ():
        date.fromisoformat(day)
    if not all(
        0 < n <= LARGEST_WEIGHT for pack in model.packs.values() for n in pack.words.values()
    ):
        raise ValueError("a word's count is out of range")
    layers = [(pack.lexicon, pack.grammar.endings) for pack in model.packs.values()]
    sizes = (
        len(expand(phrase, endings))
        for lexicon, endings in [*layers, (model.lexicon, {})]
        for phrase in lexicon.phrases()
    )
    if any(total > MAX_LEXICON_SPELLINGS for total in accumulate(sizes)):
        raise ValueError(f"its lexicon has over {MAX_LEXICON_SPELLINGS:,} spellings")
    if model.head and zipfile.is_zipfile(io.BytesIO(model.head.data)):
        check_stored(model.head.data)
        with np.load(io.BytesIO(model.head.data)) as arrays:
            if not all(map(_in_range, arrays.values())):
                raise ValueError("a weight is out of range")


def _in_range(numbers: ArrayLike) -> bool:
    array = np.asarray(numbers)
    return array.dtype.kind != "f" or bool((abs(array) <= np.float64(LARGEST_WEIGHT)).all())


def check_stored(data: bytes) -> None:
    """Zip files inside a model are never compressed, so they can hide no more than their size."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
    if any(m.compress_type for m in members) or sum(m.compress_size for m in members) > len(data):
        raise ValueError("a part of it is packed a second time")


def _unpack(members: dict[str, bytes]) -> Model:
    manifest = msgspec.json.decode(members["manifest.json"], type=_Manifest)
    terms = len(manifest.vocabulary)
    if not set(manifest.classes) <= set(CLASSES):
        raise ValueError("it has unknown classes")
    codes, packs = manifest.languages, manifest.packs
    if not 0 < len(set(codes)) == len(codes) <= MAX_LANGUAGES or tuple(packs or codes) != codes:
        raise ValueError("its languages do not fit its packs")
    if any(pack.lexicon.topics.keys() - manifest.lexicon.topics for pack in packs.values()):
        raise ValueError("a language has a topic that the model lacks")

    def array(name: str, dtype: str, *shape: int) -> np.ndarray:
        loaded: np.ndarray = np.lib.format.read_array(io.BytesIO(members[f"{name}.npy"]))
        if loaded.shape != shape or loaded.dtype != dtype or not np.isfinite(loaded).all():
            raise ValueError(f"{name} does not fit the vocabulary")
        return np.ascontiguousarray(loaded)

    linear, domains = manifest.head is None, DOMAINS if packs else _FORMAT_1_DOMAINS
    return Model(
        manifest.recipe,
        manifest.vocabulary,
        array("idf", "<f8", terms),
        manifest.classes,
        manifest.lexicon,
        manifest.gate,
        array("weights", "<f4", domains, terms, len(CLASSES)) if linear else None,
        array("bias", "<f4", domains, len(CLASSES)) if linear else None,
        None if manifest.head is None else Head(manifest.head, members["head"]),
        manifest.languages,
        manifest.data,
        manifest.trained_period,
        packs,
        manifest.foreign_words,
    )
