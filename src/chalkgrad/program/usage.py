"""What a piece of code may do to the objects that its global names stand for."""

import ast
import functools
from dataclasses import dataclass, field

# These neither change their arguments nor keep them.
_ONLY_LOOK = frozenset({"print", "display", "len", "range", "float", "int", "bool", "str", "repr", "abs", "isinstance"})
_NEW_VALUES = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.FormattedValue, ast.Expr, ast.Slice)


@dataclass
class Usage:
    """Local names are among these too. The caller knows which are global."""

    names: set[str] = field(default_factory=set)
    calls: set[str] = field(default_factory=set)
    """As they are written, such as `np.linalg.solve`. A method of a computed value is `.tofile`."""
    stores: set[str] = field(default_factory=set)
    """Names whose object is stored into, or that are declared `global`."""
    exposes: set[str] = field(default_factory=set)
    """Names whose object is passed on, given another name, or has a method called. It may change through that."""


def usage_of(statement: ast.stmt) -> tuple[Usage, Usage]:
    """What happens when the statement runs, and what happens later, when the functions that it defines are called."""
    now, later = Usage(), Usage()
    waiting: list[tuple[ast.AST, Usage, bool]] = [(statement, now, False)]
    while waiting:
        node, usage, is_exposed = waiting.pop()
        _record(node, usage, is_exposed)
        is_function = isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda))
        for part in _with_code(node._fields):
            value = getattr(node, part)
            for child in value if isinstance(value, list) else (value,):
                if isinstance(child, ast.AST):
                    when = later if is_function and part == "body" else usage
                    waiting.append((child, when, _exposes(node, part, is_exposed)))
    return now, later


@functools.cache
def _with_code(fields: tuple[str, ...]) -> tuple[str, ...]:
    """Less annotations, which are never evaluated, and the commonest fields that hold no code."""
    skipped = ("annotation", "returns", "ctx", "op", "ops", "id", "attr", "kind", "type_comment")
    return tuple(each for each in fields if each not in skipped)


def _record(node: ast.AST, usage: Usage, is_exposed: bool) -> None:
    match node:
        case ast.Name(id=name, ctx=ast.Load()):
            usage.names.add(name)
            if is_exposed:
                usage.exposes.add(name)
        case ast.AugAssign(target=ast.Name(id=name)):
            usage.names.add(name)
            usage.exposes.add(name)
        case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del()):
            usage.stores.add(_dotted(node).partition(".")[0])
        case ast.Global(names=names):
            usage.stores.update(names)
        case ast.Call(func=ast.Attribute(attr="eval") as method, args=[], keywords=[]):
            # PyTorch's. With no source to run, it cannot reach any name as Python's and pandas' `eval` can.
            usage.calls.add(f"{_dotted(method)}()")
        case ast.Call(func=function):
            usage.calls.add(_dotted(function))


def _exposes(parent: ast.AST, part: str, parent_is_exposed: bool) -> bool:
    """Whether the value in that part of `parent` is more than looked at."""
    if isinstance(parent, (ast.Attribute, ast.Subscript)):
        return part == "value" and parent_is_exposed
    if isinstance(parent, ast.Call):
        if part == "func":
            return not isinstance(parent.func, ast.Name)
        return _dotted(parent.func) not in _ONLY_LOOK
    return not (isinstance(parent, _NEW_VALUES) or part == "test")


def _dotted(node: ast.AST) -> str:
    attributes = []
    while isinstance(node, (ast.Attribute, ast.Subscript)):
        if isinstance(node, ast.Attribute):
            attributes.append(node.attr)
        node = node.value
    return ".".join([node.id if isinstance(node, ast.Name) else "", *reversed(attributes)])


def holds_state(statement: ast.AST) -> bool:
    """Whether what the statement binds may be an object that changes. A number or a plain function is not."""
    match statement:
        case ast.FunctionDef(args=arguments, decorator_list=decorators):
            return bool(decorators) or holds_state(arguments)
        case ast.Lambda(args=arguments):
            return holds_state(arguments)
        case ast.arguments(defaults=defaults, kw_defaults=keyword_defaults):
            return any(holds_state(each) for each in (*defaults, *keyword_defaults) if each)
        case ast.ClassDef(body=body):
            values = [each for each in body if isinstance(each, (ast.Assign, ast.AnnAssign)) and each.value]
            has_fields = any(not ast.unparse(each).startswith("__") for each in values)
            return has_fields or "cls" in usage_of(statement)[1].stores
        case ast.Assign(value=value) | ast.AnnAssign(value=value):
            return value is not None and holds_state(value)
    constant = (ast.Constant, ast.UnaryOp, ast.BinOp, ast.Tuple, ast.unaryop, ast.operator, ast.Load)
    return not all(isinstance(node, constant) for node in ast.walk(statement))
