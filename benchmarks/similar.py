"""`chalkgrad similar` on a made-up class with disguised copies planted in it.

python -m benchmarks.similar [ASSIGNMENT] [SIZE] [SEED]

An honest student takes, for each exercise, a route from the catalogue and rewrites it with habits of their own. A copier
takes all of another's answers, or half, and renames the variables, adds comments and prints, and changes a word in ten.
"""

import ast
import builtins
import random
import re
import sys
import tempfile
import time
from pathlib import Path

from chalkgrad.authoring.init import copy_course
from chalkgrad.authoring.sample import Sampler, hand_in
from chalkgrad.notebooks.built import read_master
from chalkgrad.notebooks.items import items
from chalkgrad.similarity.page import compare, write_page

_METHODS = {"sum", "mean", "max", "min", "argmax", "dot"}


class _Habits(ast.NodeTransformer):
    """Small rewritings, each made at random. The results are never run, so some need not keep the meaning."""

    def __init__(self, rng: random.Random) -> None:
        self._rng = rng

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
        return _parsed(self._rng.choice(others)) if others and self._rng.random() < 0.4 else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        text = ast.unparse(node)
        if self._rng.random() < 0.4 and text.startswith("len(") and node.args:
            return _parsed(f"({ast.unparse(node.args[0])}).shape[0]")
        if (
            self._rng.random() < 0.4
            and text.startswith("np.")
            and getattr(node.func, "attr", "") in _METHODS
            and node.args
        ):
            return ast.Call(ast.Attribute(node.args[0], node.func.attr), node.args[1:], node.keywords)
        return node

    def visit_Return(self, node: ast.Return) -> ast.AST | list[ast.stmt]:
        self.generic_visit(node)
        if node.value is None or self._rng.random() < 0.6:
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


def main(name: str = "08_logistic", size: str = "1000", seed: str = "0") -> None:
    rng, count = random.Random(int(seed)), int(size)
    with tempfile.TemporaryDirectory() as folder:
        course = copy_course(Path(folder), [name])
        assignment = course.assignment(name)
        sampler, asked = Sampler(assignment), items(read_master(assignment))
        works: list[dict[str, str]] = []
        planted: dict[tuple[str, str], str] = {}
        copiers = max(2, count // 25)
        for _ in range(count):
            answers = sampler.random_answers(rng, 0.25)
            works.append(
                {
                    key: _in_own_words(asked[key].model_answer, rng)
                    if asked[key].by_hand
                    else text
                    if asked[key].is_secret
                    else _renamed(ast.unparse(_Habits(rng).visit(ast.parse(text))), rng)
                    for key, text in answers.items()
                }
            )
        for copier in range(copiers):
            source, kind = works[copiers + copier], ["everything", "all the code", "half of the code"][copier % 3]
            code = [key for key in source if not (asked[key].by_hand or asked[key].is_secret)]
            taken = rng.sample(code, len(code) // 2) if kind == "half of the code" else code
            works[copier] |= {key: _disguised(source[key], rng) for key in taken}
            for key in (key for key in source if asked[key].by_hand and kind == "everything"):
                works[copier][key] = " ".join(word if rng.random() < 0.9 else "thus" for word in source[key].split())
            planted[f"s{copier:05}", f"s{copiers + copier:05}"] = kind
        for number, answers in enumerate(works):
            hand_in(course, name, f"s{number:05}", sampler.notebook(answers))
        start = time.process_time()
        found = compare(course, assignment)
        write_page(course, assignment, found)
        seconds = time.process_time() - start
    listed = {(pair.first.student, pair.second.student) for pair in found.pairs}
    for kind in dict.fromkeys(planted.values()):
        pairs = {pair for pair in planted if planted[pair] == kind}
        print(f"copied {kind}: {len(pairs & listed)} of {len(pairs)} found")
    print(f"false alarms: {len(listed - planted.keys())} pairs")
    print(f"like the solutions: {len(found.with_the_reference)}, where the reference is one of the honest routes")
    print(f"{count} submissions of {name} took {seconds:.1f} s of processor time")


if __name__ == "__main__":
    main(*sys.argv[1:])
