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
_CENTRED_NOT = re.compile(r"\\centernot(?![a-zA-Z])")
# What the converter writes for \not, and Unicode's stroke through the character before it.
_LONE_SLASH, _STROKE = "\u29f8", "\u0338"
_ENCLOSURE = re.compile(r'<menclose notation="([a-z ]+)"(?: style="[^"]*")?>')
_LINE = "transparent calc(50% - 1px),currentColor 50%,transparent calc(50% + 1px)"
_STRIKES = {"updiagonalstrike": "top left", "downdiagonalstrike": "top right", "horizontalstrike": "top"}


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
    tex = _LIKE_ALIGN.sub("align*", _BARE_PERCENT.sub(r"\\%", _CENTRED_NOT.sub(r"\\not", tex)))
    if "\\\\" in tex and "\\begin" not in tex and "\\substack" not in tex:
        tex = rf"\begin{{align*}}{tex}\end{{align*}}"
    root = convert_to_element(tex, display=display)
    for element in list(root.iter()):
        _for_browsers(element)
    for element in list(root.iter()):
        _cross_out(element)
    return with_enclosures_drawn(tostring(root, encoding="unicode", short_empty_elements=False))


def with_enclosures_drawn(page: str) -> str:
    """Chrome leaves out the strokes of \\cancel and the frame of \\boxed. They go inline, for formgrader's page too."""

    def drawn(match: re.Match[str]) -> str:
        lines = [f"linear-gradient(to {_STRIKES[each]},{_LINE})" for each in match[1].split() if each in _STRIKES]
        style = f"background:{','.join(lines)};print-color-adjust:exact" if lines else "border:1px solid;padding:0.2em"
        return f'<menclose notation="{match[1]}" style="{style}">'

    return _ENCLOSURE.sub(drawn, page)


def _cross_out(row: Element) -> None:
    """The converter puts \\not beside what it denies, where "not equal" reads as "equal", and lacks \\cancelto."""
    for place in reversed(range(len(row) - 1)):
        command, following = row[place], row[place + 1 : place + 3]
        if command.tag == "mpadded" and "".join(command.itertext()) == _LONE_SLASH:
            denied = unicodedata.normalize("NFC", "".join(following[0].itertext()) + _STROKE)
            sign = Element("mo")
            sign.text = denied
            row[place : place + 2] = [sign if len(denied) == 1 else _struck(following[0])]
        elif command.text == r"\cancelto" and len(following) == 2:
            raised = Element("msup")
            arrow = Element("mrow")
            arrow.extend([Element("mo"), following[0]])
            arrow[0].text = "↗"
            raised.extend([_struck(following[1]), arrow])
            row[place : place + 3] = [raised]


def _struck(element: Element) -> Element:
    enclosure = Element("menclose", notation="updiagonalstrike")
    enclosure.append(element)
    return enclosure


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
