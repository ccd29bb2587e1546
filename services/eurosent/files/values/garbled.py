"""Mend texts that another program has garbled: "isnâ€™t growing" would lose its negation.

>>> mended(["isnâ€™t growing", "isn<U+2019>t", "NÃO É"])
['isn’t growing', 'isn’t', 'NÃO É']
"""

import json
import re
from collections.abc import Sequence
from typing import Any

from eurosent.files.values.markup import without_html

# How UTF-8 starts when it is read in another encoding. ftfy is too slow to be shown every text.
_MAYBE_MOJIBAKE = re.compile(r"[Â-ÅÈÎ-Ñâïð‚√Ђ\x80-\x9f](?:[^\x00-\x7f]|(?<=[Ã\x80-\x9f]))")
# As Python prints bytes, such as b'isn\xe2\x80\x99t'.
_PRINTED_BYTES = re.compile(
    r"""b(['"])((?:(?!\1)[ -\[\]-~]|\\[\\'"nrt]|\\x[0-9a-f]{2})*+)\1""", re.ASCII
)
# As JSON and R escape a character. JSON writes an emoji as two halves.
_JSON_ESCAPE = re.compile(
    r"(?:\\ud[89ab][0-9a-fA-F]{2}\\ud[c-f][0-9a-fA-F]{2}|\\u(?![dD][89a-fA-F]|00[01])[0-9a-fA-F]{4})"
)
_R_ESCAPE = re.compile(r"<U\+(000[12][0-9A-F]{4}|(?!D[89A-F]|00[01])[0-9A-F]{4})>")
# An apostrophe that PHP or SQL has escaped, or that a narrow encoding could not hold.
_LOST_APOSTROPHE = re.compile(r"(?<=[A-Za-z])(?:\\'|''|[?\ufffd]{1,3})(?=[st](?:[\s,.!]|$))")
_ESCAPED_LINE_END = re.compile(r"(?:\\r)?\\n")
# Only a text that is HTML from end to end: a tag inside a post is what its author typed.
_HTML = re.compile(r"<(?:p|div)[ >].*</(?:p|div)>\s*", re.DOTALL)


def mended(texts: Sequence[Any]) -> list[Any]:
    """Whatever is not a string stays as it is."""
    return [_mended(text) if type(text) is str else text for text in texts]


def _mended(text: str) -> str:
    if text[:1] == "b" and (printed := _PRINTED_BYTES.fullmatch(text)):
        raw = printed[2].encode().decode("unicode_escape").encode("latin-1")
        text = raw.decode(errors="replace")
    if "\\" in text or "<" in text:
        text = _JSON_ESCAPE.sub(lambda escape: json.loads(f'"{escape[0]}"'), text)
        text = _R_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
        if ":\\" not in text:  # as in C:\news
            text = _ESCAPED_LINE_END.sub("\n", text)
        if _HTML.fullmatch(text):
            text = without_html(text)
    if not text.isascii() and _MAYBE_MOJIBAKE.search(text):
        import ftfy

        text = ftfy.fix_encoding(text)
    if "?" in text or "\ufffd" in text or "\\" in text or "''" in text:
        text = _LOST_APOSTROPHE.sub("'", text)
    return text
