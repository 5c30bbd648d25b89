"""The Jinja templates that lie in this package. All that they are given is escaped, unless a filter here made it."""

import functools
import re
from collections.abc import Callable

import jinja2
from markupsafe import Markup

from chalkgrad.marks import mark_text
from chalkgrad.markup.formulas import FORMULA, formula_html
from chalkgrad.pages.views import failure, inline_html, lines_html

_CODE_OR_FORMULA = re.compile(rf"`[^`]+`|{FORMULA.pattern}")
# "$5 or $6" is money. A formula's dollars touch it on both sides.
_MONEY = re.compile(r"\$(?:\s.*|.*\s)\$", re.DOTALL)


def _with_formulas(line: str) -> str:
    """A marker's words are not Markdown, which would take the stars out of a*b*c, but may hold code and formulas."""
    pieces, position = [], 0
    for match in _CODE_OR_FORMULA.finditer(line):
        if match.lastgroup and not _MONEY.fullmatch(match[0]):
            pieces += [_spaced(line[position : match.start()]), formula_html(match[0])]
            position = match.end()
    return "".join([*pieces, _spaced(line[position:])])


def comment_html(text: str) -> str:
    return lines_html(text, _with_formulas)


def _spaced(text: str) -> str:
    return " " * text.startswith(" ") + inline_html(text) + " " * text.endswith(" ")


@functools.cache
def template(name: str, package: str = "chalkgrad.pages") -> jinja2.Template:
    """Another package's template may include this one's."""
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(each, ".") for each in (package, "chalkgrad.pages")]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters: dict[str, Callable[[str], str]] = {
        "with_code": inline_html,
        "lines": lines_html,
        "comment": comment_html,
    }
    for key, to_html in filters.items():
        environment.filters[key] = lambda text, to_html=to_html: Markup(to_html(text))
    environment.filters["number"] = lambda value: mark_text(value).replace("-", "−")
    environment.filters["percent"] = "{:.0%}".format
    environment.globals["failure"] = failure
    return environment.get_template(name)
