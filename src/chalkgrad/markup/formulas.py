"""TeX formulas as MathML, which browsers set with no script and no network."""

import contextlib
import functools
import html
import re
import unicodedata
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element
from latex2mathml.symbols_parser import convert_symbol

# A formula as Jupyter delimits it. It holds no blank line and no backtick, so a stray dollar spoils little.
_PIECE = r"(?:\\[^`]|[^`\\\n]|\n(?![ \t]*\n))"
_BODY = _PIECE + "{1,4000}?"
_IN_DOLLARS = rf"(?:(?!\$){_PIECE}){{1,4000}}?"
_IN_BRACKETS = rf"(?:(?!\\?\\[(\[]){_PIECE}){{1,4000}}?"
FORMULA = re.compile(
    rf"\$\$(?P<display>{_BODY})\$\$"
    rf"|\$(?P<inline>{_IN_DOLLARS})\$"
    rf"|(?:\\\\\[|\\\[(?=\s))(?P<display_brackets>{_IN_BRACKETS})\\?\\\]"
    rf"|\\?\\\((?P<inline_brackets>{_IN_BRACKETS})\\?\\\)"
    rf"|(?P<environment>\\begin\{{(?P<name>[a-zA-Z]+\*?)\}}{_BODY}\\end\{{(?P=name)\}})"
)
_BARE_PERCENT = re.compile(r"(?<!\\)%")
# A few macros that use each other can expand to any size.
_DEFINES = re.compile(r"\\(?:def|newcommand|newenvironment|DeclareMathOperator)(?![a-zA-Z])")
_LIKE_ALIGN = re.compile(r"(?<=\{)(?:aligned|eqnarray\*?|gather(?:ed|\*)?|multline\*?)(?=\})")
_THIN_SPACE = "0.17em"


@functools.lru_cache(maxsize=1024)
def formula_html(written: str) -> str:
    """`written` matches FORMULA. One that cannot be converted is shown as it was typed."""
    match = FORMULA.fullmatch(written)
    if match and match.lastgroup and not _DEFINES.search(written):
        # The converter's errors have no common class.
        with contextlib.suppress(Exception):
            return _mathml(match[match.lastgroup], "inline" if match.lastgroup.startswith("inline") else "block")
    return f"<code>{html.escape(written)}</code>"


def _mathml(tex: str, display: str) -> str:
    # To TeX, "50% of them" ends in a comment, which would hide words from the marker.
    tex = _LIKE_ALIGN.sub("align*", _BARE_PERCENT.sub(r"\\%", tex))
    if "\\\\" in tex and "\\begin" not in tex and "\\substack" not in tex:
        tex = rf"\begin{{align*}}{tex}\end{{align*}}"
    root = convert_to_element(tex, display=display)
    for element in list(root.iter()):
        _for_browsers(element)
    return tostring(root, encoding="unicode", short_empty_elements=False)


def _for_browsers(element: Element) -> None:
    """The converter writes all of MathML, and Chrome knows only its core."""
    element.text = text = re.sub(r"&#x\w+;", lambda match: html.unescape(match[0]), element.text or "")
    if "minsize" in element.attrib:
        # After \big, the converter leaves a delimiter's command as it was typed.
        element.text = chr(int(code, 16)) if (code := convert_symbol(text)) and text.startswith("\\") else text
        element.set("stretchy", "true")
        return
    if element.tag in ("msub", "msup", "msubsup") and "minsize" in element[0].attrib:
        # A bracket that carries an index does not grow, unless it shares a row with something.
        row = Element("mrow")
        row.extend([element[0], Element("mi")])
        element[0] = row
    if element.tag == "mpadded":
        # The core has no sizes such as "+1em", and would take that for the whole width.
        element.attrib = {name: value for name, value in element.items() if not value.startswith("+")}
    variant = element.get("mathvariant", "normal")
    if variant != "normal":
        element.text = "".join(_styled(character, variant) for character in text)
    elif element.tag in ("mi", "mo") and len(text) > 1 and text.isalpha():
        # The name of a function, which would otherwise touch its argument: "logx".
        element.tag = "mo"
        element.attrib |= {"lspace": _THIN_SPACE, "rspace": _THIN_SPACE}
    elif text in ("/", "|", "‖", "⊤", "∇", "∂", "∞", "…", "′"):
        element.attrib |= {"lspace": "0", "rspace": "0"} | ({} if "fence" in element.attrib else {"stretchy": "false"})
    if side := element.get("columnalign"):
        element.set("style", f"text-align:{side};text-align:-webkit-{side};padding-left:0.15em;padding-right:0.15em")


def _styled(character: str, variant: str) -> str:
    """Unicode has a letter of its own for a bold w, and for most others."""
    name = re.sub(r"^(LATIN|GREEK) | LETTER", "", unicodedata.name(character, ""))
    style = variant.upper().replace("BOLD-", "BOLD ")
    for candidate in (f"MATHEMATICAL {style} {name}", f"{style} {name}"):
        with contextlib.suppress(KeyError):
            return unicodedata.lookup(candidate)
    return character
