"""Syntax that a newer Python accepts: rewriting it where that changes nothing, and otherwise telling it from an error."""

import ast
import re
import sys
from collections.abc import Iterator

from chalkgrad.program.f_strings import parses, with_plain_f_strings

_PARAMETERS = r"\[(?:[^\[\]]|\[(?:[^\[\]]|\[[^\[\]]*+\])*+\])++\]"
_GENERIC_FUNCTION = re.compile(rf"(?m)^([ \t]*(?:async +)?def +\w+) *({_PARAMETERS})(?= *\()")
# For each version: what it added, and something that every version accepts in the same place.
_ADDED = {
    (3, 12): [
        (rf"(?m)(^[ \t]*|[:;] *)type +(\w+) *(?:{_PARAMETERS})? *=", r"\1\2 ="),
        (rf"\b(def|class) +(\w+) *{_PARAMETERS}", r"\1 \2"),
    ],
    (3, 14): [
        (r"""\bt(?=["'])""", ""),
        (r"(?m)^([ \t]*except) +([\w.]+(?:, *[\w.]+)+):", r"\1 (\2):"),
    ],
}


def for_this_python(source: str) -> str:
    """For source that does not parse. Each line stays where it is."""
    if sys.version_info >= (3, 12):
        return source
    source = with_plain_f_strings(source)
    # Annotations are never evaluated, so type parameters that occur nowhere else are not missed.
    lists = [re.sub(r"\([^()]*\)|\[[^][]*\]", "", found[2][1:-1]) for found in _GENERIC_FUNCTION.finditer(source)]
    declared = {name for each in lists for name in re.findall(r"(?:^|,)[\s*]*(\w+)", each)}
    plain = _GENERIC_FUNCTION.sub(lambda found: found[1] + " \\\n" * found[2].count("\n"), source)
    if not declared:
        return source
    outline = plain if parses(plain) else version_needed(plain)[1]
    return plain if outline and declared.isdisjoint(evaluated_names(ast.parse(outline))) else source


def evaluated_names(tree: ast.AST) -> Iterator[str]:
    """The names that code reads, other than in annotations."""
    nodes = [tree]
    for node in nodes:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            yield node.id
        annotations = (getattr(node, "annotation", None), getattr(node, "returns", None))
        nodes += [child for child in ast.iter_child_nodes(node) if child not in annotations]


def version_needed(source: str) -> tuple[str, str]:
    """For source that does not parse: the first version whose additions are all that stands in the way, if any.

    With it comes source of the same outline that does parse.
    """
    for version, additions in _ADDED.items():
        if version > sys.version_info:
            for pattern, older in additions:
                source = re.sub(pattern, older, source)
            if parses(source):
                return ".".join(map(str, version)), source
    return "", ""
