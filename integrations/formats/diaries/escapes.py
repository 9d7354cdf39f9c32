"""Takes out of Markdown the backslashes that change nothing in how it is shown."""

import re

KEPT = "\ufdd0"
"""A non-character that stands for a backslash which has to stay."""

_PUNCTUATION = r"[!-/:-@\[-`{-~]"
_ESCAPE_OR_CODE = re.compile(rf"\\({_PUNCTUATION})|```.*?```|`[^`\n]+`", re.DOTALL)
# These match in a text with the marker for every backslash of an escape, shown here as `¦`.
_IN_A_LINE = [
    r"(?<![\d ])¦\*|(?<=\d)¦\*(?!\d)|(?<= )¦\*(?! )",
    r"(?<![^\W_])¦_|¦_(?![^\W_])",
    r"¦`",
    r"¦~(?=¦?~)|(?<=~)¦~",
    r"¦\](?=¦?\()|(?<=\])¦\(|(?<=!)¦\[(?=¦?\[)|¦!(?=\[)",
    r"¦<(?=[^\s<>]{1,2000}>)",
    r"¦&(?=[¦#\w]{1,40};)",
    rf"¦\\(?={_PUNCTUATION}|¦|\n)",
]
_NEEDED = re.compile("|".join(_IN_A_LINE).replace("¦", KEPT))
# What would begin a heading, a quotation, a list or a rule, perhaps inside a list or a quotation.
_OPENS_A_BLOCK = re.compile(
    r"^((?:[ \t>]|[-*+] |\d{1,9}[.)] )*(?:\d{1,9}(?=¦[.)](?:\s|\Z)))?)"
    r"¦(?=(?<=\d¦)|[-*+](?:\s|\Z)|>|#[¦#]*(?:\s|\Z)|[-=*_][-=*_¦ ]*$)".replace("¦", KEPT),
    re.MULTILINE,
)
_STAYS = "\ufdd1"
_TABLE_RULE = re.compile(rf"^(?=[^\n]*\|)(?=[^\n]*-)[-|: {KEPT}]+$", re.MULTILINE)


def thinned(text: str) -> str:
    """The text with `KEPT` for each backslash that keeps a character from being markup. Code is left as it is."""
    text = _ESCAPE_OR_CODE.sub(lambda match: KEPT + match[1] if match[1] else match[0], text)
    text = _OPENS_A_BLOCK.sub(rf"\1{_STAYS}", text)
    text = _NEEDED.sub(lambda match: _STAYS + match[0][1:], text)
    if _TABLE_RULE.search(text):
        text = text.replace(f"{KEPT}|", f"{_STAYS}|")
    return text.replace(KEPT, "").replace(_STAYS, KEPT)
