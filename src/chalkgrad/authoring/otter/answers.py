"""Otter's ways to mark a solution, as nbgrader's regions with the prompts that Otter would leave."""

import re

from chalkgrad.errors import UsageError
from chalkgrad.kinds.ordinary.prompts import NO_PROMPT, PROMPT
from chalkgrad.kinds.ordinary.stubs import Regions
from chalkgrad.notebooks.cells import Cell

_BEGIN = re.compile(r"\s*#+ ?BEGIN SOLUTION( NO PROMPT)?")
_END = re.compile(r"# ?END SOLUTION\s*$")
_LINE = re.compile(r"# ?SOLUTION( NO PROMPT\s*$)?")
# Names, attributes and items before a lone `=`.
_TARGETS = re.compile(r"\s*(?:[\w.]|,\s*|\[(?:[^][]|\[[^][]*\])*\])+\s*=(?!=)")


def region(solution: list[str], prompt: list[str], regions: Regions, indent: str = "") -> list[str]:
    prompts = [PROMPT + line for line in prompt] or [NO_PROMPT]
    return [*prompts, f"{indent}### {regions.begin}", *solution, f"{indent}### {regions.end}"]


def with_regions(cell: Cell, regions: Regions) -> str:
    kept: list[str] = []
    lines = iter(cell.source.split("\n"))

    def until(end: re.Pattern[str], what: str) -> list[str]:
        inside: list[str] = []
        for line in lines:
            if end.search(line):
                return inside
            inside.append(line)
        raise UsageError(f"the `# BEGIN {what}` in cell {cell.number} has no `# END {what}`")

    for line in lines:
        indent = line[: len(line) - len(line.lstrip())]
        if begun := _BEGIN.match(line):
            kept += region(until(_END, "SOLUTION"), [] if begun[1] else [f"{indent}..."], regions, indent)
        elif _END.search(line):
            raise UsageError(f"the `# END SOLUTION` in cell {cell.number} has no `# BEGIN SOLUTION`")
        elif marked := _LINE.search(line):
            code = line[: marked.start()].rstrip()
            prompt = f"{targets[0]} ..." if (targets := _TARGETS.match(code)) else f"{indent}..."
            kept += region([code], [] if marked[1] else [prompt], regions, indent)
        elif line.rstrip().endswith("# BEGIN PROMPT") and re.search("'''|\"\"\"", line):
            kept += [PROMPT + each for each in until(re.compile(r"# END PROMPT\s*$"), "PROMPT")]
        elif not line.rstrip().endswith(("# BEGIN PROMPT", "# END PROMPT")):
            kept.append(line)
    return "\n".join(kept)
