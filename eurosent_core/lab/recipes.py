"""Read a recipe from a name or a TOML file, with optional changes after a colon.

>>> load_recipe("thesis-knn:learner.k=3,min_frequency=2").learner.parameters["k"]
3
"""

import json
import re
import tomllib
from os.path import isfile  # unlike Path.is_file, never raises on an odd name
from pathlib import Path
from typing import Any, get_args

import msgspec

from eurosent_core.errors import InputError
from eurosent_core.lab import steps
from eurosent_core.model.recipe import DEFAULT_RECIPE, Recipe, Step, Weighting
from eurosent_core.text.rules import THESIS_RULES, TextRules

Toml = dict[str, Any]
MAX_RECIPE_BYTES = 16 * 1024


def _thesis(name: str, weighting: Weighting, learner: steps.Spec) -> Recipe:
    return Recipe(name, THESIS_RULES, weighting, min_frequency=1, learner=steps.step_of(learner))


BUILT_IN = {
    recipe.name: recipe
    for recipe in (
        DEFAULT_RECIPE,
        _thesis("thesis-knn", Weighting("tfidf"), steps.Knn()),
        _thesis("thesis-svm", Weighting("binary"), steps.Svm()),
        _thesis("thesis-nb", Weighting("binary"), steps.NaiveBayes()),
    )
}
_CHANGES = re.compile(r"(.+?):(\s*[\w.]+\s*=.*)")
_BETWEEN_CHANGES = re.compile(r",(?=\s*[\w.]+\s*=)")


def load_recipe(name_or_path: str | Path) -> Recipe:
    given = str(name_or_path)
    match = None if isfile(given) else _CHANGES.fullmatch(given)  # noqa: PTH113
    source = match[1] if match else given
    if source.lower() in BUILT_IN:
        recipe = BUILT_IN[source.lower()]
    elif isfile(source):  # noqa: PTH113
        recipe = _read(Path(source))
    else:
        raise InputError(
            f"There is no recipe {source!r}. Name a TOML file, or one of {', '.join(BUILT_IN)}."
        )
    if not match:
        return recipe
    changes = _as_text(match[2])
    table: Toml = {"name": f"{recipe.name}:{changes}"}
    for change in _BETWEEN_CHANGES.split(changes):
        key, _, value = map(str.strip, change.partition("="))
        nested = _value(value)
        for part in reversed(key.split(".")):
            nested = {part: nested}
        table = _merged(table, nested)
    return changed(recipe, table, given)


def changed(recipe: Recipe, changes: Toml, where: str | None = None) -> Recipe:
    """`changes` has the layout of a recipe file. A step of another kind starts afresh."""
    where = f"Recipe {where or recipe.name}"
    table = _merged(as_table(recipe), changes)
    for role in steps.KINDS:
        given = table.pop(role, "none")
        given = {"kind": given} if isinstance(given, str) else given
        if role == "learner" or given != {"kind": "none"}:
            table[role] = msgspec.to_builtins(_step(given, role, where))
    try:
        recipe = msgspec.convert(table, Recipe)
    except msgspec.ValidationError as error:
        part = {"text": TextRules, "weighting": Weighting}.get(_place(error), Recipe)
        raise InputError(f"{where}: {_explained(error, part)}") from None
    _check_combination(recipe, where)
    return recipe


def as_table(recipe: Recipe) -> Toml:
    table: Toml = msgspec.to_builtins(recipe)
    for role in steps.KINDS:
        if step := table.pop(role):
            table[role] = {"kind": step["kind"], **step["parameters"]}
    return table


def as_toml(recipe: Recipe) -> str:
    def lines(table: Toml, path: str) -> list[str]:
        plain = {k: v for k, v in table.items() if v is not None and not isinstance(v, dict)}
        found = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in plain.items()]
        for key, value in table.items():
            if isinstance(value, dict):
                found += [f"\n[{path}{key}]", *lines(value, f"{path}{key}.")]
        return found

    return "\n".join(lines(as_table(recipe), ""))


def _as_text(argument: str) -> str:
    return argument.encode(errors="replace").decode()


def _read(path: Path) -> Recipe:
    if path.stat().st_size > MAX_RECIPE_BYTES:
        raise InputError(
            f"{path} is over {MAX_RECIPE_BYTES // 1024} KiB, too large for a recipe. "
            "`eurosent lab recipe` prints an example."
        )
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is not TOML in UTF-8 ({error}). `eurosent lab recipe` prints an example."
        ) from None
    base = str(table.pop("base", "default"))
    if base not in BUILT_IN:
        raise InputError(f"Recipe {path}: base {base!r} is none of {', '.join(BUILT_IN)}.")
    return changed(BUILT_IN[base], {"name": _as_text(path.stem), **table}, str(path))


def _value(written: str) -> Any:
    try:
        return tomllib.loads(f"value = {written}")["value"]
    except (ValueError, RecursionError):
        return written  # a bare word


def _merged(table: Toml, changes: Toml) -> Toml:
    merged = dict(table)
    for key, new in changes.items():
        old = merged.get(key)
        if isinstance(new, str) and key in (*steps.KINDS, "weighting", "of"):
            new = {"kind": new}
        both = isinstance(old, dict) and isinstance(new, dict)
        if both and (key == "weighting" or _same_kind(merged[key], new)):
            new = _merged(merged[key], new)
        merged[key] = new
    return merged


def _same_kind(old: Toml, new: Toml) -> bool:
    return "kind" not in old or new.get("kind", old["kind"]) == old["kind"]


def _step(given: Any, role: str, where: str) -> Step:
    kinds = {each.__struct_config__.tag: each for each in get_args(steps.KINDS[role])}
    kind = given.get("kind") if isinstance(given, dict) else None
    if not isinstance(kind, str) or kind not in kinds:
        found = f"not {kind!r}" if kind else "and has none"
        raise InputError(f"{where}: the {role} needs a kind out of {', '.join(kinds)}, {found}.")
    try:
        step = steps.step_of(msgspec.convert(given, kinds[kind]))
        steps.spec_of(step, role)  # nan and inf do not survive being stored
        return step
    except msgspec.ValidationError as error:
        raise InputError(f"{where}, {role} {kind}: {_explained(error, kinds[kind])}") from None


def _place(error: msgspec.ValidationError) -> str:
    found = re.search(r"`\$\.(\w+)", str(error))
    return found[1] if found else ""


def _explained(error: msgspec.ValidationError, struct: Any) -> str:
    def described(field: msgspec.structs.FieldInfo) -> str:
        words = [each for each in get_args(field.type) if isinstance(each, str)]
        return f"{field.name} ({'|'.join(words)})" if words else field.name

    settings = ", ".join(map(described, msgspec.structs.fields(struct))) or "no settings"
    return f"{str(error).replace('$.', '')}. It takes {settings}."


def _check_combination(recipe: Recipe, where: str) -> None:
    learner = steps.learner_of(recipe)
    inner = getattr(learner, "of", learner)
    searched = recipe.selection and recipe.selection.kind in ("hill-climbing", "beam")
    if isinstance(learner, steps.Softmax) and (
        recipe.projection or recipe.text.pos_tags or searched
    ):
        raise InputError(
            f"{where}: the default learner takes no projection, part-of-speech tags or wrapper "
            'search. Set the learner\'s kind to "logistic", its nearest equal.'
        )
    if isinstance(inner, steps.NaiveBayes) and recipe.projection:
        raise InputError(f"{where}: naive Bayes counts terms, so drop the projection.")
    if isinstance(inner, steps.NaiveBayes) and inner.events != "presence" and not inner.smoothing:
        raise InputError(f"{where}: {inner.events} naive Bayes needs a smoothing above 0.")
