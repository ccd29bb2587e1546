"""What the prose and the tables name exists, and the blocks that are not commands are sound."""

import json
import re
import tomllib

import pytest

from eurosent.settings import Settings, load_settings
from eurosent_core.lab.recipes import load_recipe
from eurosent_core.text.language_packs import read_pack
from eurosent_core.text.lexicon import read_lexicon
from tests.docs.pages import PAGES, SHELL, blocks, code_spans, name_of
from tests.docs.unrun import check_of, command_line, flags_in, flags_of, words_of
from tests.support import ROOT

each_page = pytest.mark.parametrize("page", PAGES, ids=name_of)


def all_flags(command):
    return flags_of(command).union(*map(all_flags, getattr(command, "commands", {}).values()))


@each_page
def test_commands_in_the_text_exist_with_their_flags(page, subtests):
    for span in dict.fromkeys(code_spans(page)):
        if " " in span and (check := check_of(span)):
            with subtests.test(span):
                check(words_of(span))


@each_page
def test_flags_in_the_text_exist(page):
    spans = code_spans(page)
    alone = flags_in(word for span in spans if span.startswith("--") for word in span.split())
    shown = [*spans, *(block.text for block in blocks(page, *SHELL))]
    of_other_programs = flags_in(
        word for text in shown if not text.startswith("-") for word in text.split()
    )
    scripts = "".join(path.read_text() for path in (ROOT / "benchmarks").rglob("*.py"))
    of_benchmarks = set(re.findall(r'"(--[\w-]+)"', scripts))

    assert alone - all_flags(command_line()) - of_other_programs - of_benchmarks == set()


@each_page
def test_variables_are_settings(page):
    named = {name.lower() for name in re.findall(r"\bEUROSENT_([A-Z_]+)", page.read_text("utf-8"))}

    assert named - Settings.model_fields.keys() - {"config", "test_data"} == set()


@each_page
def test_no_block_escapes_the_tests(page):
    for language, text in blocks(page):
        assert language in (*SHELL, "python", "toml", "json", "dotenv", "text", "")
        if language in ("text", ""):
            assert not re.search(r"^(\$|eurosent|make|docker|pip|python|curl) ", text, re.M), text


@each_page
def test_json_and_toml_can_be_used_as_shown(page, tmp_path, monkeypatch):
    for block in blocks(page, "json"):
        assert json.loads(block.text)
    monkeypatch.chdir(tmp_path)
    for block in blocks(page, "toml"):
        (path := tmp_path / "eurosent.toml").write_text(block.text, "utf-8")
        table = tomllib.loads(block.text)
        if "base" in table:
            assert load_recipe(path).name == "eurosent"
        elif "stemmer" in table:
            path.rename(tmp_path / "pack.toml")
            assert read_pack(tmp_path).grammar.stemmer == table["stemmer"]
        elif "roles" in table:
            assert read_lexicon(path).roles
        else:
            assert load_settings().model_fields_set == table.keys()
