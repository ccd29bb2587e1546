"""A model, recipe, lexicon or topic that is wrong but well-formed works, or is an InputError.

To catch a stray index, run this with NUMBA_BOUNDSCHECK=1 and an empty NUMBA_CACHE_DIR.
"""

import io
import json
from contextlib import suppress
from dataclasses import replace
from functools import cache

import msgspec
import numpy as np
import pytest
import skops.io
from hypothesis import given
from hypothesis import strategies as st

from eurosent_core import Classifier
from eurosent_core.errors import InputError
from eurosent_core.lab.fit import fit_model
from eurosent_core.lab.recipes import as_table, as_toml, load_recipe
from eurosent_core.lab.trusted import load_trusted
from eurosent_core.model import file
from eurosent_core.model.inspection import describe
from eurosent_core.text.language_packs import Grammar, LanguagePack, language_set
from eurosent_core.text.lexicon import Lexicon, read_lexicon
from tests.fuzz.mutations import ODD_TEXTS, garbled, mutated, odd_value, unzipped, zipped
from tests.lab import made

RANDOMS = st.randoms(use_true_random=True)
LEARNERS = "logistic knn svm,learner.kernel=rbf mlp id3 c4.5 svm-knn knn,projection=lsa".split()  # noqa: SIM905
LEARNERS += [f"{kind},learner.members=2" for kind in ("bagging", "boosting")]
TEXTS = [*made.posts(6)[0], "", "Greek yields do not fall 5% 📉", "gas " * 300]
TEXTS += ["Preisanstieg und Gas legt 1.000,5 zu"]
TOPICS = {"energy": ["gas", "oil price"], "gr": ["athens"]}


@cache
def small_model(learner):
    recipe = load_recipe(f"default:weighting=tfidf,learner={learner}")
    model = fit_model(recipe, *made.posts(30))
    gate = model.gate
    gate = msgspec.structs.replace(gate, words=gate.words[:9], word_weights=gate.word_weights[:9])
    lexicon = Lexicon([("down", ["fall*"])], {"area": ["eurozone"]}, {"gr": ["greek"]})
    german = Grammar("german", ["und"], [], {"*": ["t"]}, True, True, ["zu"], True)
    packs = {
        "en": LanguagePack(Grammar("english", ["the"], ["dont"]), Lexicon(), {"greek": 3}),
        "de": LanguagePack(german, Lexicon([("up", ["zuleg*", "anstieg"])]), {"legt": 2}),
    }
    model = model.reading(language_set(packs, lexicon, ["nao"]))
    return replace(model, gate=gate, trained_period=("2012-01-01", "2012-02-01"))


def odd_array(data, random):
    array = np.load(io.BytesIO(data)).copy(order="C")
    if (roll := random.random()) < 0.1:
        return garbled(data[:128], random) + data[128:]
    with np.errstate(all="ignore"), suppress(TypeError, ValueError, IndexError):
        odd = np.array(random.choice([0, -1, -2, 1, 3, 99, 2**31 - 1, 1e17, -3e38, 1e308, np.nan]))
        if roll < 0.5:
            array.flat[random.randrange(array.size)] = odd.astype(array.dtype)
        elif roll < 0.7:
            array[...] = odd.astype(array.dtype)
        elif roll < 0.8:
            array = array.astype(random.choice(["i1", "u8", "f2", ">f8", "?", "U3"]))
        else:
            shapes = [
                array[:0],
                array[1:],
                array[..., :1],
                array[None],
                array.T,
                array.repeat(2, 0),
            ]
            array = random.choice(shapes)
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def odd_json(data, random):
    return json.dumps(mutated(json.loads(data), random)).encode()


def odd_setting(schema, random):
    """One plain attribute of an estimator, which skops keeps as JSON inside its JSON."""
    nodes, plain = [schema], []
    for node in nodes:
        nodes += [
            v for v in (node.values() if type(node) is dict else node) if type(v) in (dict, list)
        ]
        plain += [node] * (type(node) is dict and node.get("is_json", False))
    random.choice(plain).update(content=json.dumps(odd_value(random)), __id__=1)
    return schema


def within(array, change):
    np.save(
        buffer := io.BytesIO(), np.frombuffer(change(np.load(io.BytesIO(array)).tobytes()), "u1")
    )
    return buffer.getvalue()


def odd_zip(members, random):
    """One member changed, however deep it lies."""
    inner = {"head", "skops.npy"} & members.keys()
    name = inner.pop() if inner and random.random() < 0.8 else random.choice(sorted(members))
    name = random.choice([name, *{"schema.json"} & members.keys()])
    data = members[name]
    if name == "head":
        data = zipped(odd_zip(unzipped(data), random))
    elif name == "skops.npy":
        data = within(data, lambda inside: zipped(odd_zip(unzipped(inside), random)))
    elif name == "header.npy":
        data = within(data, lambda inside: odd_json(inside, random))
    elif name.endswith(".npz"):
        data = zipped(odd_zip(unzipped(data), random))
    elif name == "schema.json" and random.random() < 0.7:
        data = json.dumps(odd_setting(json.loads(data), random)).encode()
    else:
        data = odd_json(data, random) if name.endswith(".json") else odd_array(data, random)
    return members | {name: data}


def rehashed(members):
    stamp = {"version": 1, "id": file._content_hash(members)}
    return zipped({"eurosent.json": json.dumps(stamp), **members})


def use(classifier):
    result = classifier.classify(TEXTS)
    assert np.allclose(result.probabilities.sum(axis=1), 1, atol=1e-3)
    assert (np.abs(result.score_array) <= 1.001).all()
    assert np.isfinite(classifier.explain(TEXTS[0]).score)
    msgspec.msgpack.encode(result.topics)


def try_model(path, learners, random):
    members = file._members(small_model(random.choice(learners)))
    if "head" not in members and random.random() < 0.6:
        members["manifest.json"] = odd_json(members["manifest.json"], random)
    else:
        members = odd_zip(members, random)
    data = rehashed(members)
    path.write_bytes(garbled(data, random) if random.random() < 0.1 else data)
    with suppress(InputError):
        json.dumps(describe(model := file.load_model(path)), allow_nan=False)
        use(Classifier(model))


@pytest.mark.filterwarnings("ignore")  # scikit-learn remarks on the odd values
@pytest.mark.parametrize("learners", [LEARNERS[:1], LEARNERS[1:]], ids=["linear", "headed"])
@given(random=RANDOMS)
def test_a_rehashed_model(tmp_path_factory, learners, random):
    try_model(tmp_path_factory.getbasetemp() / "fuzzed.model", learners, random)


def toml_value(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(k)} = {toml_value(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(toml_value, value))}]"
    written = json.dumps(value, ensure_ascii=False)
    return {"null": "2012-07-26", "NaN": "nan"}.get(written, written)


def odd_toml(table, random):
    changed = mutated(json.loads(json.dumps(table)), random)
    pairs = changed.items() if isinstance(changed, dict) else [("a", changed)]
    lines = "".join(f"{key} = {toml_value(value)}\n" for key, value in pairs)
    data = lines.encode(errors="replace")
    return garbled(data, random) if random.random() < 0.1 else data


def try_recipe(path, random):
    table = as_table(load_recipe(f"thesis-svm:learner={random.choice(LEARNERS)}"))
    path.write_bytes(odd_toml(table, random))
    key = random.choice(["learner", "learner.kind", "learner.of", "learner.coef0", "text.ngrams"])
    odd = random.choice([*ODD_TEXTS, "[" * 5000, "{a=1}", "[{}]"])
    with suppress(InputError):
        recipe = load_recipe(random.choice([path, path, f"thesis-svm:{key}={odd}", odd]))
        path.write_text(as_toml(recipe), "utf-8")
        assert load_recipe(path) == recipe


@given(random=RANDOMS)
def test_a_recipe(tmp_path_factory, random):
    try_recipe(tmp_path_factory.getbasetemp() / "fuzzed.toml", random)


def try_words(path, random):
    def phrase():
        return "".join(random.choices([*ODD_TEXTS, *"*+/ *+/ ey"], k=random.randint(1, 3)))

    model, topics = small_model(LEARNERS[0]), dict(TOPICS)
    with suppress(InputError):
        if random.random() < 0.5:
            topics[random.choice(["gr", "own", phrase()])] = [phrase(), "gas"]
        else:
            role = model.lexicon.roles[0][0]
            table = {"roles": {role: [phrase()]}, "cues": {"area": phrase()}, "topics": TOPICS}
            path.write_bytes(odd_toml(table, random))
            model = replace(model, lexicon=read_lexicon(path))
        use(Classifier(model, topics))


@given(random=RANDOMS)
def test_a_users_topics_and_lexicon(tmp_path_factory, random):
    try_words(tmp_path_factory.getbasetemp() / "fuzzed.toml", random)


@pytest.mark.parametrize(
    "change",
    [{"_effective_probability": True}, {"_sparse_kernels": ["", "", "", "", "rbf"]}, {"n_jobs": 9}],
)
def test_a_setting_that_is_unsafe_to_run_is_refused(change):
    arrays = np.load(io.BytesIO(small_model(LEARNERS[2]).head.data))
    vars(svm := load_trusted(arrays["skops"].tobytes())).update(change)
    with pytest.raises(ValueError, match="inconsistent"):
        load_trusted(skops.io.dumps(svm))
