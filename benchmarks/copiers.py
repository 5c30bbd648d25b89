"""Made-up classes with disguised copies planted in them, for `benchmarks.similar`.

An honest student takes, for each exercise, a route or a mistake from the catalogue and rewrites it with habits of their own.
A copier takes all of another's answers, all of the code or half of it, and disguises them.
"""

import ast
import builtins
import functools
import random
import re
from collections import Counter
from typing import Any

from chalkgrad.authoring.sample import Sampler
from chalkgrad.notebooks.items import Item

KINDS = ("everything", "all the code", "half of the code")
# The assignment and the first seed. In "styles", each student keeps one style throughout, a quarter write the catalogue's
# code token for token, and copiers only rename variables and add comments and prints.
VARIETIES = {"tuning": ("08_logistic", 0), "held-out": ("09_softmax", 9000), "styles": ("08_logistic", 5000)}
_SLIP_RATES = (0, 0.1, 0.2, 0.35, 0.6)
_LONG_ANSWER = 8
_METHODS = {"sum", "mean", "max", "min", "argmax", "dot"}


class _Habits(ast.NodeTransformer):
    """Small rewritings, each made at random. The results are never run, so some need not keep the meaning."""

    def __init__(self, rng: random.Random, rate: float = 0.4, taste: int | None = None) -> None:
        """A student with a `taste` always prefers the same rewriting."""
        self._rng, self._rate, self._taste = rng, rate, taste
        self.chance = 1.0
        """That a student with no taste makes the very choices made so far."""

    def _chose(self, is_rewritten: bool, ways: int = 1) -> bool:
        self.chance *= self._rate / ways if is_rewritten else 1 - self._rate
        return is_rewritten

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        left, right = ast.unparse(node.left), ast.unparse(node.right)
        others = {
            ast.MatMult: [f"np.dot({left}, {right})", f"({left}).dot({right})", f"np.matmul({left}, {right})"],
            ast.Mult: [f"({right}) * ({left})", f"np.multiply({left}, {right})"],
            ast.Add: [f"({right}) + ({left})"],
            ast.Div: [f"1 / ({right}) * ({left})"],
            ast.Pow: [f"np.power({left}, {right})"],
        }.get(type(node.op))
        if not others or not self._chose(self._rng.random() < self._rate, len(others)):
            return node
        return _parsed(self._rng.choice(others) if self._taste is None else others[self._taste % len(others)])

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        text = ast.unparse(node)
        is_drawn = self._rng.random() < self._rate
        if text.startswith("len(") and node.args and self._chose(is_drawn):
            return _parsed(f"({ast.unparse(node.args[0])}).shape[0]")
        is_drawn = self._rng.random() < self._rate
        if (
            text.startswith("np.")
            and getattr(node.func, "attr", "") in _METHODS
            and node.args
            and self._chose(is_drawn)
        ):
            return ast.Call(ast.Attribute(node.args[0], node.func.attr), node.args[1:], node.keywords)
        return node

    def visit_Return(self, node: ast.Return) -> ast.AST | list[ast.stmt]:
        self.generic_visit(node)
        if node.value is None or not self._chose(self._rng.random() >= 1 - self._rate):
            return node
        return ast.parse(f"result = {ast.unparse(node.value)}\nreturn result").body


def _parsed(source: str) -> ast.expr:
    return ast.parse(source, mode="eval").body


def _renamed(source: str, rng: random.Random) -> str:
    tree = ast.parse(source)
    own = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    names = {name: f"v{rng.randrange(10**4)}" for name in sorted(own - set(dir(builtins)))}
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = names.get(node.id, node.id)
    return ast.unparse(tree)


def _disguised(source: str, rng: random.Random) -> str:
    return re.sub(r"(?m)^( +)return ", r"\1# my own work\n\1print('done')\n\1return ", _renamed(source, rng))


def _in_own_words(model: str, rng: random.Random) -> str:
    """Phrases of the model answer, of up to three words, in another order: honest answers share its vocabulary."""
    words = re.findall(r"[A-Za-z]+", model)
    starts = [rng.randrange(len(words)) for _ in range(rng.randrange(8, 25))]
    return " ".join(word for start in starts for word in words[start : start + rng.randint(1, 3)])


def _reworked(source: str, rng: random.Random) -> str:
    """A careful copier's disguise: a few operations respelt, steps split off, idle lines, another order, other arguments."""
    tree = _Habits(rng, 0.05).visit(ast.parse(source))
    for function in [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]:
        body: list[ast.stmt] = []
        for statement in function.body:
            value = getattr(statement, "value", None)
            if isinstance(value, ast.BinOp) and rng.random() < 0.3:
                name = f"part{rng.randrange(10**4)}"
                body += ast.parse(f"{name} = {ast.unparse(value.left)}").body
                value.left = ast.Name(name, ast.Load())
            if body and rng.random() < 0.2:
                body += ast.parse(f"unused{rng.randrange(10**4)} = {rng.randrange(9)}").body
            is_free = body and isinstance(statement, ast.Assign) and isinstance(body[-1], ast.Assign)
            body.insert(len(body) - bool(is_free and not _names(body[-1]) & _names(statement)), statement)
        function.body = body
        arguments = {each.arg: f"{each.arg}_in" for each in function.args.args if each.arg != "self"}
        for node in ast.walk(function):
            if isinstance(node, ast.Name):
                node.id = arguments.get(node.id, node.id)
            elif isinstance(node, ast.arg):
                node.arg = arguments.get(node.arg, node.arg)
    return _disguised(ast.unparse(tree), rng)


def _names(statement: ast.stmt) -> set[str]:
    return {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)} - {"np"}


def _is_long(source: str) -> bool:
    statements = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.stmt)]
    return sum(not isinstance(each, (ast.FunctionDef, ast.Expr)) for each in statements) >= _LONG_ANSWER


@functools.cache
def _route_chances(sampler: Sampler, draws: int = 20_000) -> dict[str, float]:
    rng = random.Random(0)
    counts = Counter(
        text for _ in range(draws) for text in sampler.random_answers(rng, rng.choice(_SLIP_RATES)).values()
    )
    return {text: count / draws for text, count in counts.items()}


def made_up_class(sampler: Sampler, asked: dict[str, Item], size: int, seed: int, variety: str) -> dict[str, Any]:
    """Each student's answers, the planted copies, and each piece of code before any disguise, with its chance."""
    rng, mistakes = random.Random(seed), {each.source for each in sampler.mistakes.variants}
    works, telling, plain = [], [], []
    for _ in range(size):
        answers = sampler.random_answers(rng, rng.choice(_SLIP_RATES))
        style = (rng.choice([0, 0.1, 0.5, 0.95]), rng.randrange(6)) if variety == "styles" else (0.4, None)
        code = [key for key in answers if not (asked[key].by_hand or asked[key].is_secret)]
        telling.append(any(answers[key] in mistakes or _is_long(answers[key]) for key in code))
        plain.append({})
        for key, text in answers.items():
            if asked[key].by_hand:
                answers[key] = _in_own_words(asked[key].model_answer, rng)
            elif key in code:
                habits = _Habits(rng, *style)
                written = ast.unparse(habits.visit(ast.parse(text)))
                plain[-1][key] = (written, _route_chances(sampler).get(text, 1e-5) * habits.chance)
                answers[key] = _renamed(written, rng)
        works.append(answers)
    planted, copiers = [], max(2, size // 25)
    for copier in range(copiers):
        source, kind = works[copiers + copier], KINDS[(copier + seed) % 3]
        code = [key for key in source if not (asked[key].by_hand or asked[key].is_secret)]
        taken = rng.sample(code, len(code) // 2) if kind == "half of the code" else code
        works[copier] |= {key: (_disguised if variety == "styles" else _reworked)(source[key], rng) for key in taken}
        plain[copier] |= {key: plain[copiers + copier][key] for key in taken}
        for key in (key for key in source if asked[key].by_hand and kind == "everything"):
            works[copier][key] = " ".join(word if rng.random() < 0.9 else "thus" for word in source[key].split())
        planted.append({"pair": [copier, copiers + copier], "kind": kind, "is_telling": telling[copiers + copier]})
    return {"works": works, "planted": planted, "plain": plain}
