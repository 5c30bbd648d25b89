"""`chalkgrad similar` on made-up classes with planted copies, beside copydetect on the same classes.

python -m benchmarks.similar FOLDER [--variety NAME] [--no-catalogue] [--peer PYTHON] [--sizes N ...]

The classes and the peer's scores are kept in FOLDER. PYTHON is that of an environment with copydetect.
"""

import argparse
import functools
import json
import math
import shutil
import subprocess
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.copiers import KINDS, VARIETIES, made_up_class
from chalkgrad.authoring.sample import Sampler
from chalkgrad.course import Assignment, Course
from chalkgrad.notebooks.built import read_release
from chalkgrad.similarity.pairs import Evidence, bar
from chalkgrad.similarity.questions import read_questions
from chalkgrad.similarity.work import Work, export

# How many classes there are of each size.
_CLASSES = {12: 45, 30: 45, 300: 5, 1000: 2}
_TELLING = "all the code, with a long answer or a mistake"
# copydetect's own fingerprints and comparison, with its default threshold and the stubs as boilerplate. It is slow, so it
# scores only the 2,000 pairs that share most of their fingerprints. An honest pair left out can only help its figure.
_PEER = """
import heapq, itertools, pathlib, sys
import numpy as np
from copydetect import CodeFingerprint, compare_files, defaults
for line in sys.stdin:
    folder, k = pathlib.Path(line.strip()), defaults.NOISE_THRESHOLD
    base = CodeFingerprint(str(next(folder.glob("base/*.py"))), k, 1).hashes
    prints = [CodeFingerprint(str(each), k, 1, list(base)) for each in sorted(folder.glob("submissions/*/*.py"))]
    own = [set(map(int, each.hashes)) for each in prints]
    share = lambda pair: len(own[pair[0]] & own[pair[1]]) / max(len(own[pair[0]]), len(own[pair[1]]), 1)
    scores = np.zeros((len(prints), len(prints)), np.float32)
    for a, b in heapq.nlargest(2000, itertools.combinations(range(len(prints)), 2), share):
        scores[a, b] = min(compare_files(prints[a], prints[b])[1])
    np.save(folder / "scores.npy", scores)
    print(flush=True)
"""


@functools.cache
def _peer(python: str) -> subprocess.Popen[str]:
    """It ends with this process, which holds its input."""
    return subprocess.Popen([python, "-c", _PEER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def _peer_scores(python: str, works: list[Work], assignment: Assignment, kept: Path) -> np.ndarray:
    if not kept.exists():
        peer = _peer(python)
        assert peer.stdin and peer.stdout
        with tempfile.TemporaryDirectory() as folder:
            export(works, assignment, read_release(assignment), Path(folder))
            print(folder, file=peer.stdin, flush=True)
            peer.stdout.readline()
            shutil.move(Path(folder, "scores.npy"), kept)
    return np.load(kept)


def _oracle_scores(plain: list[dict[str, tuple[str, float]]]) -> np.ndarray:
    """The log of the likelihood ratio of a half-copy, for a judge who sees through every disguise and knows every chance.

    No method can be expected to rank half-copies better. Each half of the source's answers is as likely to be taken.
    """
    names, size = sorted({name for own in plain for name in own}), len(plain)
    # The sum, over the sets of each size, of the product of their answers' ratios. The row is the source.
    sums = np.zeros((len(names) // 2 + 1, size, size))
    sums[0] = 1
    for name in names:
        texts, chances = zip(*(own.get(name, ("", math.inf)) for own in plain), strict=True)
        kinds = np.unique(texts, return_inverse=True)[1]
        sums[1:] += sums[:-1] * (np.equal.outer(kinds, kinds) / np.array(chances))
    ratios = np.array([sums[len(own) // 2, at] / math.comb(len(own), len(own) // 2) for at, own in enumerate(plain)])
    return np.log((ratios + ratios.T) / 2 + 1e-9)


def _above_the_honest(scores: np.ndarray, planted: list[tuple[int, int]]) -> set[tuple[int, int]]:
    is_honest = np.triu(np.ones(scores.shape, bool), 1)
    is_honest[tuple(zip(*planted, strict=True))] = False
    highest = scores[is_honest].max()
    return {pair for pair in planted if scores[pair] > highest}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--variety", choices=list(VARIETIES), default="held-out")
    parser.add_argument("--no-catalogue", action="store_true", help="hide the routes that honest students draw from")
    parser.add_argument("--peer")
    parser.add_argument("--sizes", type=int, nargs="+", choices=list(_CLASSES), default=list(_CLASSES))
    options = parser.parse_args()
    name, first_seed = VARIETIES[options.variety]
    assignment = Course.bundled().assignment(name)
    sampler, questions = Sampler(assignment), read_questions(assignment)
    asked = {each.item.name: each.item for each in questions}
    if options.no_catalogue:
        questions = [replace(each, other_routes=[], mistakes=[]) for each in questions]
    options.folder.mkdir(parents=True, exist_ok=True)
    for size in options.sizes:
        counts: Counter[tuple[str, str]] = Counter()
        false_alarms = 0
        for seed in range(first_seed, first_seed + _CLASSES[size]):
            kept = options.folder / f"{name}-{size}-{seed}.json"
            if not kept.exists():
                kept.write_text(json.dumps(made_up_class(sampler, asked, size, seed, options.variety)))
            made = json.loads(kept.read_text())
            works = [Work(f"{number:05}", answers, {}) for number, answers in enumerate(made["works"])]
            planted = [tuple(each["pair"]) for each in made["planted"]]
            evidence = Evidence(works, questions)
            links = {(int(a.student), int(b.student)) for group in evidence.groups() for a, b, _ in group.links}
            false_alarms += len(links.difference(planted))
            found = {"of": set(planted), "listed": links, "ranked": _above_the_honest(evidence.weights, planted)}
            if options.peer:
                scores = _peer_scores(options.peer, works, assignment, kept.with_suffix(".npy"))
                found["copydetect ranked"] = _above_the_honest(scores, planted)
            if options.variety != "styles":
                scores = _oracle_scores(made["plain"])
                found["oracle listed"] = {pair for pair in planted if scores[pair] >= bar(size)}
                found["oracle ranked"] = _above_the_honest(scores, planted)
            for pair, copy in zip(planted, made["planted"], strict=True):
                for kind in (copy["kind"], *[_TELLING] * (copy["kind"] == KINDS[1] and copy["is_telling"])):
                    counts.update({(kind, how): pair in pairs for how, pairs in found.items()})
        print(f"{_CLASSES[size]} classes of {size} on {name}: {false_alarms} honest pairs listed")
        for kind in (*KINDS[:2], _TELLING, KINDS[2]):
            shown = [how for how in found if kind == KINDS[2] or not how.startswith("oracle")]
            print(f"  {kind}:", ", ".join(f"{how} {int(counts[kind, how])}" for how in shown), flush=True)


if __name__ == "__main__":
    main()
