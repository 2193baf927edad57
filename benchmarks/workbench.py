"""The workbench with 100,000 findings, and the report's cost: python -m benchmarks.workbench [--rows N]

A log of twelve sensors has a value out of range in every tenth row, each a finding. Times are CPU seconds of the
server, set up as the command does, and asked without a socket.
"""

import argparse
import re
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import polars as pl

import tabwash
from benchmarks import common
from tabwash.core.process import claim_for_command
from tabwash.report import render
from tabwash.workbench import Workbench


def log(rows, every):
    rng = np.random.default_rng(0)
    values = (50 + 10 * np.sin(np.arange(rows)[:, None] / 229 + np.arange(12)) + rng.normal(size=(rows, 12))).round(2)
    values[rng.random(values.shape) < 0.01] = np.nan
    wrong = np.arange(0, rows, every)
    values[wrong, np.arange(len(wrong)) % 12] = rng.uniform(150, 300, len(wrong)).round(2)
    table = pl.DataFrame(values, [f"sensor_{at}" for at in range(12)]).fill_nan(None)
    return table.with_columns(time=pl.from_epoch(pl.int_range(rows) * 60))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    claim_for_command()
    rows, lines = parser.parse_args().rows, []

    def timed(what, work):
        seconds, done = common.timed(work, clock=time.process_time)
        lines.append((what, seconds))
        return done

    options = {"steps": ["impute.interpolate"], "range": {f"sensor_{at}": (0, 100) for at in range(12)}}
    few = tabwash.clean(log(rows, 1_000), **options)
    summary, findings = few.summary, few.findings
    timed(f"report.html, {findings.height:,} findings", lambda: render(few.outcome, summary, findings))
    with tempfile.TemporaryDirectory() as scratch:
        log(rows, 10).write_parquet(source := Path(scratch, "log.parquet"))
        result = tabwash.clean(source, **options)
        out = result.save(Path(scratch, "out"))
        workbench = timed(f"Start, {result.findings.height:,} findings", lambda: Workbench(out))
        address, client = urlsplit(workbench.url), workbench.app.test_client()

        def ask(path, form=None):
            url = f"{path}{'&' if '?' in path else '?'}{address.query}&edition={edition}"
            answer = client.open(url, f"http://{address.netloc}", method="GET" if form is None else "POST", data=form)
            assert answer.status_code == 200, answer.text
            return answer.text

        edition = ""
        edition = re.search(r'data-edition="(\w+)"', timed("The page", lambda: ask("/")))[1]
        timed("The list", lambda: ask("/problems"))
        timed("A problem", lambda: ask("/detail?problem=1"))
        timed("Another problem", lambda: ask("/detail?problem=2"))
        timed("A filter", lambda: ask("/problems?column=sensor_3"))
        timed("One decision", lambda: ask("/decide?problem=1&at=0", {"action": "blank"}))
        timed("A decision on a whole column", lambda: ask("/decide?problem=0&column=sensor_3", {"action": "clip"}))
        timed("One more decision", lambda: ask("/decide?problem=2&at=0", {"action": "keep"}))
        timed("Apply and re-rank", lambda: ask("/apply", {}))
        workbench.close()
    common.print_table(["Action", "CPU seconds"], lines)


if __name__ == "__main__":
    main()
