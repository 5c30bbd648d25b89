"""Code keeps its text when it is coloured, and the colours are where Python's own tokenizer would put them."""

import html
import io
import keyword
import re
import tokenize

from hypothesis import example, given
from hypothesis import strategies as st
from support import ROOT

from chalkgrad.markup.code import code_html

PIECES = [*"'\"#\\\n .1_<&é²", "'''", '"""', "rb", "def ", "if", "len", "1e-", "x", "</span>"]


def coloured(source, kind):
    return html.unescape("".join(re.findall(rf'<span class="{kind}">(.*?)</span>', code_html(source))))


@given(st.lists(st.sampled_from(PIECES)).map("".join))
@example("'" + "\\'" * 9_000)
@example("'''" + "\\" * 19_000)
def test_any_text_is_shown_as_it_is(source):
    assert html.unescape(re.sub("<[^>]*>", "", code_html(source))) == source.removesuffix("\n") + "\n"
    assert 'class="err"' not in code_html(source)


def test_comments_strings_and_keywords_are_those_of_the_tokenizer():
    # Newer tokenizers take an f-string apart.
    sources = [path.read_text() for path in sorted((ROOT / "src/chalkgrad").rglob("*.py"))]
    sources = [each for each in sources if len(each) < 20_000 and not re.search(r"\br?f['\"]", each)]
    assert len(sources) > 50
    for source in sources:
        tokens = list(tokenize.generate_tokens(io.StringIO(source).readline))
        for kind, found in (
            ("c", (each for each in tokens if each.type == tokenize.COMMENT)),
            ("s", (each for each in tokens if each.type == tokenize.STRING)),
            ("k", (each for each in tokens if keyword.iskeyword(each.string))),
        ):
            assert coloured(source, kind) == "".join(each.string for each in found).replace("\n", "")
