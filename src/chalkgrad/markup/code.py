"""Python as HTML, in colour, whether or not it is valid."""

import builtins
import functools
import html
import keyword

import pygments
from pygments.formatters import HtmlFormatter
from pygments.lexer import RegexLexer, bygroups, words
from pygments.token import Comment, Keyword, Name, Number, String, Text

_MAX_COLOURED = 20_000
_KEYWORD, _BUILTIN = (words(names, suffix=r"\b").get() for names in (keyword.kwlist, dir(builtins)))
_OPENS_STRING = r"[rbfuRBFU]{0,2}['\"]"


class _Python(RegexLexer):  # type: ignore[misc]
    """What has no colour is one token. Pygments' own lexer for Python would take longer than all the rest of a page."""

    tokens = {
        "root": [
            (rf"(?:\.[^\W\d]\w*|[^\w#'\"]|(?!{_KEYWORD}|{_BUILTIN}|{_OPENS_STRING})[^\W\d]\w*)+", Text),
            (r"\d(?:[eE][-+]|[\w.])*", Number),
            (r"(def|class)( +)(\w+)", bygroups(Keyword, Text, Name.Function)),
            (_KEYWORD, Keyword),
            (_BUILTIN, Name.Builtin),
            (r"#.*", Comment),
            (r"(?s)\w*('''|\"\"\")(?:\\.|.)*?(?:\1|\Z)", String),
            (r"(?s)\w*(['\"])(?:\\.|(?!\1)[^\n])*\1?", String),
        ]
    }


_LEXER, _FORMATTER = _Python(stripnl=False), HtmlFormatter(nowrap=True, style="default")
CODE_STYLES: str = "\n".join(_FORMATTER.get_token_style_defs(".code"))


@functools.lru_cache(maxsize=256)
def code_html(source: str, is_coloured: bool = True) -> str:
    """Each line is a <span> of class `line`, for a style sheet to number. CODE_STYLES has the colours."""
    is_coloured &= len(source) <= _MAX_COLOURED
    lines = (pygments.highlight(source, _LEXER, _FORMATTER) if is_coloured else html.escape(source)).removesuffix("\n")
    spans = "".join(f'<span class="line">{line}\n</span>' for line in lines.split("\n"))
    return f'<pre class="code">{spans}</pre>'
