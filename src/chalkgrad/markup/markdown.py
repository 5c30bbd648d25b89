"""Markdown as HTML that needs no network and holds no script.

markdown-it parses and nh3 has the last word on what is safe. The rules in between see to it that nothing is lost: what
may not be shown as a tag, a link or a picture is shown as text.
"""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from chalkgrad.markup.formulas import FORMULA, formula_html, with_enclosures_drawn
from chalkgrad.markup.pictures import Pictures


def _names(text: str) -> set[str]:
    return set(text.split())


_TEXT_TAGS = _names(
    "b blockquote br center code del details div em font h1 h2 h3 h4 h5 h6 hr i kbd li mark ol p pre s small span "
    "strong sub summary sup table tbody td th thead tr u ul"
)
_MATH_TAGS = _names(
    "math menclose merror mfrac mi mmultiscripts mn mo mover mpadded mphantom mprescripts mroot mrow mspace msqrt "
    "mstyle msub msubsup msup mtable mtd mtext mtr munder munderover"
)
_MATH_ATTRIBUTES = _names(
    "accent accentunder columnspan depth display displaystyle form height largeop linethickness lspace mathvariant "
    "maxsize minsize movablelimits notation rspace scriptlevel stretchy style symmetric voffset width"
)
_WEB = re.compile(r"https?://", re.IGNORECASE)
_CLEANER = nh3.Cleaner(
    tags=_TEXT_TAGS | _MATH_TAGS | {"a", "img"},
    attributes=dict.fromkeys(_MATH_TAGS, _MATH_ATTRIBUTES)
    | dict.fromkeys(("td", "th"), {"colspan", "rowspan"})
    | {"a": {"href"}, "img": {"src", "alt", "width"}, "ol": {"start"}},
    attribute_filter=lambda _, name, value: None if name == "href" and not _WEB.match(value) else value,
    filter_style_properties={"text-align", "padding-left", "padding-right"},
    url_schemes={"data", "http", "https"},
)
# Every attribute has a value, which tells a tag from "a<b and c>d".
_TAG = re.compile(r"""</?(\w+)(?:\s+[\w-]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'>]+))*\s*/?>""")
_ATTRIBUTE = re.compile(r"""([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'>]+))""")
# In a formula, a line that starts with a minus begins no list, and a bar ends no cell of a table. So these two pass the
# parser as characters that Unicode keeps for a program's own use.
_HIDE, _SHOW = str.maketrans("\n|", "\ufdd0\ufdd1"), str.maketrans("\ufdd0\ufdd1", "\n|")
_ESCAPE_CODE_OR_FORMULA = re.compile(rf"\\\$|`[^`\n]+`|{FORMULA.pattern}")


@dataclass
class _Rendering:
    pasted: dict[str, Any]
    pictures: Pictures
    by_staff: bool
    closed_tags: set[str]
    shown: set[str] = field(default_factory=set)
    link: str = ""

    def picture(self, written: str, alt: str = "", width: str = "") -> str:
        self.shown.add(written)
        if not (address := self.pictures.address(written, self.pasted)):
            return html.escape(f"[a picture that cannot be shown here: {f'{alt} {unquote(written)[:300]}'.strip()}]")
        size = f' width="{html.escape(width)}"' if width else ""
        return f'<img src="{html.escape(address)}" alt="{html.escape(alt)}"{size}>'

    def tag(self, written: str) -> str:
        match = _TAG.fullmatch(written)
        name = match[1].lower() if match else ""
        values = {key.lower(): html.unescape("".join(value)) for key, *value in _ATTRIBUTE.findall(written)}
        if name == "img" and "src" in values:
            return self.picture(values["src"], values.get("alt", ""), values.get("width", ""))
        is_allowed = name in _TEXT_TAGS or (name == "a" and self.by_staff)
        if is_allowed and (name in self.closed_tags or name in ("br", "hr")):
            return written
        return "" if self.by_staff and written.startswith("<!--") else html.escape(written)

    def token(self, token: Token) -> str:
        if token.type == "formula":
            return formula_html(token.content.translate(_SHOW))
        if token.type == "image":
            return self.picture(str(token.attrs["src"]), token.content)
        if token.type == "html_inline":
            return self.tag(token.content)
        # A student's link is shown with its address, and leads nowhere.
        if token.type == "link_open":
            self.link = html.escape(str(token.attrs["href"]))
            return f'<a href="{self.link}">' if self.by_staff else ""
        return "</a>" if self.by_staff else "" if token.markup == "autolink" else f" ({self.link})"


def _read_formula(state: StateInline, silent: bool) -> bool:
    if not (match := FORMULA.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("formula", "math", 0).content = match[0]
    state.pos = match.end()
    return True


def _render_token(_: Any, tokens: Sequence[Token], index: int, __: Any, env: dict[str, _Rendering]) -> str:
    return env["rendering"].token(tokens[index])


# With no HTML blocks, each tag is judged alone, and Markdown and formulas work between tags, as in Jupyter.
_PARSER = MarkdownIt("js-default", {"html": True, "maxNesting": 40}).disable("html_block")
_PARSER.inline.ruler.before("escape", "formula", _read_formula)
for _type in ("formula", "image", "html_inline", "link_open", "link_close"):
    _PARSER.add_render_rule(_type, _render_token)


def to_html(text: str, pasted: dict[str, Any], pictures: Pictures, by_staff: bool = False) -> str:
    """`text` and `pasted` come from `pictures.lift`. Only the staff's text keeps its links."""
    rendering = _Rendering(pasted, pictures, by_staff, set(re.findall(r"</(\w+)", text.lower())))
    text = _ESCAPE_CODE_OR_FORMULA.sub(lambda match: match[0].translate(_HIDE) if match.lastgroup else match[0], text)
    page = _PARSER.render(text, {"rendering": rendering}).translate(_SHOW)
    # However the Markdown around a pasted picture is broken, the picture is shown.
    page += "".join(f"<p>{rendering.picture(address)}</p>" for address in pasted if address not in rendering.shown)
    return clean(page)


def clean(page: str) -> str:
    # These styles come after the cleaner, which lets through no background: one can name an address.
    return with_enclosures_drawn(_CLEANER.clean(page))
