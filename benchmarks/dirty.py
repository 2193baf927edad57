"""The default `tabwash.clean` on published dirty tables and on their clean copies.

python -m benchmarks.dirty [SET ...]
"""

import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

import tabwash
from benchmarks.common import data_dir, print_table
from benchmarks.dirty_scores import f1, score


def scored(source, truth):
    with tempfile.TemporaryDirectory() as folder:
        tabwash.clean(source).save(folder)
        return score(source, truth, Path(folder))


def main(wanted):
    dirty, clean = defaultdict(Counter), defaultdict(Counter)
    for folder in sorted(path for path in (data_dir() / "dirty").iterdir() if path.is_dir()):
        # The small government tables are pooled into one set.
        name = "dgov" if folder.name.startswith("dgov") else folder.name
        if not wanted or name in wanted:
            dirty[name].update(scored(folder / "dirty.csv", folder / "clean.csv"))
            clean[name].update(scored(folder / "clean.csv", folder / "clean.csv"))

    def line(name, scores, found, sound):
        share = f"{sound['flagged'] / sound['cells']:.2%}"
        return [name, found["wrong"], *(f"{one:.3f}" for one in scores), share, found["harmed"] + sound["harmed"]]

    rows = [line(name, f1(counts), counts, clean[name]) for name, counts in dirty.items()]
    means = np.mean([f1(counts) for counts in dirty.values()], axis=0)
    rows.append(line("all", means, sum(dirty.values(), Counter()), sum(clean.values(), Counter())))
    print_table(["Set", "Wrong cells", "Detection F1", "Repair F1", "Clean copy flagged", "Right cells changed"], rows)


if __name__ == "__main__":
    main(sys.argv[1:])
