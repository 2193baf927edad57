"""The order in which a person should read problems."""

import math
from collections import Counter

from tabwash.core.findings import LEVELS, Kind, Problem

# Scores of different checks compare only roughly, so what a kind of finding proves counts too. The others have 1.
_WEIGHTS: dict[Kind, float] = {
    # They say that the whole file, or a whole column, is not what it seems.
    **dict.fromkeys(("batch", "leak", "code"), 4.0),
    # Seldom wrong, and quickly checked.
    **dict.fromkeys(("key", "rule", "duplicate", "dependency", "spelling", "placeholder", "pattern"), 2.0),
    **dict.fromkeys(("stuck", "fault"), 2.0),
    # Often real, or with nothing to correct.
    **dict.fromkeys(("row", "event", "absent"), 0.7),
}


def ranked(problems: list[Problem]) -> list[Problem]:
    """By level, then by weight of evidence. Those that are decided come last.

    Each further problem of one check in one column weighs less, so that a noisy column does not hide the rest.
    """
    seen: Counter[object] = Counter()
    ranks = {}
    for problem, weight in sorted(((one, _weight(one)) for one in problems), key=lambda pair: -pair[1]):
        worst = problem.worst
        group = (all(found.verdict for found in problem.findings), LEVELS.index(worst.level))
        seen[sort := (group, worst.column, worst.kind)] += 1
        ranks[problem] = (*group, -weight / seen[sort] ** 0.3)
    return sorted(problems, key=ranks.__getitem__)


def _weight(problem: Problem) -> float:
    worst, rows = problem.worst, sum(len(found.rows) for found in problem.findings)
    if worst.level == "unusual":
        return worst.score
    strength = 1 + math.log(min(max(round(worst.score, 6), 1e-3), 1e3) + 1)
    return _WEIGHTS.get(worst.kind, 1.0) * worst.trust * strength * (1 + math.log10(max(rows, 1)) / 4)
