"""A cell's top-level statements, and the global names that each binds and reads."""

import ast
import functools
import platform
import re
import symtable
import textwrap
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace

from chalkgrad.program.conflicts import conflict_in, splits_a_block
from chalkgrad.program.newer_syntax import for_this_python, version_needed
from chalkgrad.program.usage import Usage, holds_state, usage_of

MAX_CELL_CHARACTERS = 200_000
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_WRAPPING_MAGIC = re.compile(r"^( *)(?:%%(?:time|timeit|capture|prun)\b.*$|%time +)", re.MULTILINE)
_STARTS_STATEMENT = re.compile(r"(?!(?:else|elif|except|finally)\b)[^\s#)\]}]")
_NAMES_DEFINITION = re.compile(r"^\s*(?:def|class)\s+(\w+)", re.MULTILINE)
_MAX_PIECES_JOINED = 12


@dataclass(frozen=True, eq=False)
class Statement:
    source: str
    line: int
    binds: frozenset[str] = frozenset()
    reads: frozenset[str] = frozenset()
    node: ast.stmt | None = None
    error: str = ""
    needs_python: str = ""
    """The newer version of Python whose syntax it uses, if that is the cause of its error."""

    @property
    def is_definition(self) -> bool:
        return isinstance(self.node, DEFINITIONS)

    @property
    def is_class(self) -> bool:
        return isinstance(self.node, ast.ClassDef)

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, (ast.Import, ast.ImportFrom))

    @functools.cached_property
    def usage(self) -> tuple[Usage, Usage]:
        """When it runs, and when the functions that it defines are called."""
        return usage_of(self.node) if self.node else (Usage(), Usage())

    @functools.cached_property
    def holds_state(self) -> bool:
        return self.node is not None and holds_state(self.node)

    @functools.cached_property
    def imports(self) -> frozenset[tuple[str, str]]:
        """Each global name that it imports, with the package that it comes from."""
        found = set()
        for node in ast.walk(self.node) if self.node and not self.is_definition else ():
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                for alias in node.names:
                    package = (getattr(node, "module", None) or alias.name).partition(".")[0]
                    found.add((alias.asname or alias.name.partition(".")[0], package))
        return frozenset(found)

    @functools.cached_property
    def decorated_with(self) -> frozenset[str]:
        decorators = getattr(self.node, "decorator_list", [])
        return frozenset(node.id for each in decorators for node in ast.walk(each) if isinstance(node, ast.Name))

    @functools.cached_property
    def essence(self) -> str:
        """Equal for statements that differ only in comments and layout."""
        try:
            return ast.dump(self.node) if self.node else self.source
        except RecursionError:
            return self.source


def parse(source: str) -> ast.Module | SyntaxError:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except SyntaxError as error:
        return error
    except (ValueError, RecursionError, MemoryError):
        return SyntaxError("the code is nested too deeply")


def as_python(source: str) -> str:
    """What IPython would run for a cell, line for line."""
    if isinstance(parse(source), ast.Module):
        return source
    source = for_this_python(textwrap.dedent(_WRAPPING_MAGIC.sub(r"\1", source)))
    try:
        return magics_as_calls(source)
    except Exception:
        return source


def magics_as_calls(source: str) -> str:
    """IPython's own translation, with the blank lines that it drops from the top."""
    from IPython.core.inputtransformer2 import TransformerManager

    blank_lines = source[: len(source) - len(source.lstrip("\n"))]
    return blank_lines + str(TransformerManager().transform_cell(source))  # type: ignore[no-untyped-call]


@functools.lru_cache(maxsize=256)
def statements_in(source: str) -> tuple[Statement, ...]:
    """A syntax error spoils only the statement that it is in."""
    if len(source) > MAX_CELL_CHARACTERS:
        return (_broken(source, 1, f"the cell is over the limit of {MAX_CELL_CHARACTERS:,} characters"),)
    if isinstance(tree := parse(source), SyntaxError):
        tree = parse(source := as_python(source))
    lines = source.split("\n")
    return tuple(_salvage(lines) if isinstance(tree, SyntaxError) else _split(tree, lines, 0))


def _salvage(lines: list[str]) -> Iterator[Statement]:
    unindented = (i for i, line in enumerate(lines) if _STARTS_STATEMENT.match(line) and not splits_a_block(lines, i))
    starts = sorted({0, len(lines), *unindented})
    piece = 0
    while piece < len(starts) - 1:
        first = starts[piece]
        # A decorator or an unindented string makes one statement look like several pieces.
        for end in range(piece + 1, min(piece + _MAX_PIECES_JOINED, len(starts))):
            if isinstance(tree := parse("\n".join(lines[first : starts[end]])), ast.Module):
                yield from _split(tree, lines[first : starts[end]], first)
                piece = end
                break
        else:
            piece += 1
            source = "\n".join(lines[first : starts[piece]])
            error = parse(source)
            assert isinstance(error, SyntaxError)
            # Line numbers inside the message would count from the start of the piece.
            message = re.sub(r" \(detected at line \d+\)| on line \d+", "", error.msg)
            code = re.sub(r"\s+# .*", "", error.text or "").strip()
            shown = f": `{code[:120]}`" if code else ""
            version, outline = version_needed(source)
            broken = _broken(source, first + (error.lineno or 1), f"{type(error).__name__}: {message}{shown}")
            if conflict := conflict_in("\n" * first + source):
                broken = replace(broken, error=f"it holds {conflict}")
            elif version:
                cause = (
                    f"this is syntax of Python {version} or later, and it was marked with {platform.python_version()}"
                )
                binds = frozenset().union(*(each.binds for each in statements_in(outline)))
                broken = replace(broken, binds=binds, error=cause + shown, needs_python=version)
            yield broken


def _broken(source: str, line: int, error: str) -> Statement:
    return Statement(source, line, frozenset(_NAMES_DEFINITION.findall(source[:1000])[:1]), error=error)


def _split(tree: ast.Module, lines: list[str], offset: int) -> Iterator[Statement]:
    for node in tree.body:
        first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
        # The parser counts columns in bytes.
        own_lines = [line.encode() for line in lines[first - 1 : node.end_lineno]]
        own_lines[-1] = own_lines[-1][: node.end_col_offset]
        own_lines[0] = own_lines[0][node.col_offset :]
        source = b"\n".join(own_lines).decode()
        try:
            yield _analyse(node, source, first + offset)
        except (SyntaxError, RecursionError) as error:
            line = first + offset + (getattr(error, "lineno", None) or 1) - 1
            yield _broken(source, line, f"SyntaxError: {error.args[0]}")


def _analyse(node: ast.stmt, source: str, line: int) -> Statement:
    with warnings.catch_warnings(action="ignore"):
        table = symtable.symtable(source, "<cell>", "exec")
    binds = {symbol.get_name() for symbol in table.get_symbols() if symbol.is_assigned() or symbol.is_imported()}
    reads = {symbol.get_name() for symbol in table.get_symbols() if symbol.is_referenced()}
    scopes = table.get_children()
    for scope in scopes:
        scopes += scope.get_children()
        for symbol in scope.get_symbols():
            if symbol.is_global():
                reads.add(symbol.get_name())
    # `a += b` reads `a`, and `:=` in a comprehension binds outside it. The table shows neither.
    for part in ast.walk(node) if not isinstance(node, DEFINITIONS) else ():
        if isinstance(part, (ast.AugAssign, ast.NamedExpr)) and isinstance(part.target, ast.Name):
            (reads if isinstance(part, ast.AugAssign) else binds).add(part.target.id)
    return Statement(source, line, frozenset(binds), frozenset(reads), node)


def is_stub(node: ast.stmt | None) -> bool:
    """Whether a function does nothing but raise NotImplementedError."""
    if not isinstance(node, ast.FunctionDef):
        return False
    body = [each for each in node.body if not (isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant))]
    return all(
        isinstance(each, ast.Pass) or (isinstance(each, ast.Raise) and "NotImplementedError" in ast.dump(each))
        for each in body
    )
