"""Python 3.12's f-strings, whose fields may hold any quote, backslash, comment or line break, as earlier versions can run them."""

import ast
import re
import warnings

_OPENING = r"""(?<![\w])(?i:(?P<prefix>[rubf]{0,2}))(?P<quote>\"\"\"|'''|"|')|(?P<bare>\"\"\"|'''|"|')"""
_STRING = re.compile(_OPENING)
_TOKEN = re.compile(rf"{_OPENING}|#[^\n]*|[=!<>]=|[][(){{}}=!:]")
_GAP = re.compile(r"(?:[ \t]|\\\n)*")
_GAP_IN_BRACKETS = re.compile(r"(?:\s|\\\n|#[^\n]*)*")
_AFTER_EXPRESSION = re.compile(r"(=\s*)?(?:!([rsa])\s*)?(?=[:}])")


def parses(source: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def with_plain_f_strings(source: str) -> str:
    """Line for line. Strings that this Python reads, and those that none does, stay as they are."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _Reader(source).code(in_field=False)
    except (SyntaxError, RecursionError):
        return source


class _Reader:
    def __init__(self, source: str) -> None:
        self._source, self._at, self._faults = source, 0, 0

    def code(self, in_field: bool) -> str:
        """Up to the end of the source, or of a field's expression."""
        written, depth = [], 0
        while token := _TOKEN.search(self._source, self._at):
            written.append(self._source[self._at : token.start()])
            self._at = token.start()
            if in_field and not depth and token[0] in ("}", "=", "!", ":"):
                return "".join(written)
            if token["quote"] or token["bare"]:
                try:
                    written.append(self._strings(_GAP_IN_BRACKETS if depth > 0 or in_field else _GAP))
                    continue
                except (SyntaxError, ValueError):
                    # Each fault may have cost a reading of all that follows.
                    self._faults += 1
                    if in_field or self._faults > 20:
                        raise SyntaxError from None
            depth += (token[0] in "([{") - (token[0] in ")]}")
            written.append(token[0])
            self._at = token.end()
        return "".join(written) + self._source[self._at :]

    def _strings(self, gap: re.Pattern[str]) -> str:
        """Strings that stand side by side, and so are one."""
        start, parts, prefixes = self._at, [], ""
        opening = _STRING.match(self._source, start)
        while opening:
            self._at = opening.end()
            prefixes += (prefix := (opening["prefix"] or "").lower())
            parts += self._text(prefix, opening["quote"] or opening["bare"])
            space = gap.match(self._source, self._at)
            opening = space and _STRING.match(self._source, space.end())
        original, joined = self._source[start : self._at], ", ".join(parts)
        if parses(f"({original})"):
            return original
        if "b" in prefixes or not parses(f"[{joined}]"):
            raise SyntaxError
        return "''.join([" + joined + "\n" * (original.count("\n") - joined.count("\n")) + "])"

    def _text(self, prefix: str, quote: str, in_format: bool = False) -> list[str]:
        """An expression for each part, up to the closing quote or the end of a field's format."""
        escape = r"\\N\{[^}]*\}|" * ("r" not in prefix) + (r"\\[^{}]" if "f" in prefix else r"\\[\s\S]")
        stops = "{}" * ("f" in prefix) + "\n" * (len(quote) == 1)
        letter = f"[^{stops}]" if stops else r"[\s\S]"
        literal, parts = re.compile(rf"(?:{escape}|(?!{quote}){letter})*+"), []
        while text := literal.match(self._source, self._at):
            if text[0]:
                # The dot keeps a last backslash or quote from joining the closing one.
                parts.append(repr(ast.literal_eval(f"{prefix.replace('f', '')}{quote}{text[0]}.{quote}")[:-1]))
            self._at = text.end()
            if self._takes("}" if in_format else quote):
                return parts
            if not in_format and (self._takes("{{") or self._takes("}}")):
                parts.append(repr(self._source[self._at - 1]))
            elif self._takes("{"):
                parts += self._field(prefix, quote)
            else:
                break
        raise SyntaxError

    def _field(self, prefix: str, quote: str) -> list[str]:
        start, expression = self._at, self.code(in_field=True)
        if not (after := _AFTER_EXPRESSION.match(self._source, self._at)) or _GAP_IN_BRACKETS.fullmatch(expression):
            raise SyntaxError
        shown = [repr(self._source[start : after.end(1)])] if after[1] else []
        self._at = after.end() + 1
        has_format = self._source[after.end()] == ":"
        form = ", ".join(self._text(prefix, quote, in_format=True) if has_format else [])
        conversion = after[2] or ("r" if shown and not has_format else "")
        field = "{" + "!" * bool(conversion) + conversion + ":{}}"
        return [*shown, f"'{field}'.format(({expression}), ''.join([{form}]))"]

    def _takes(self, text: str) -> bool:
        found = self._source.startswith(text, self._at)
        self._at += len(text) * found
        return found
