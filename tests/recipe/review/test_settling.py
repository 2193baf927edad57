import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

import tabwash
from tabwash.core.findings import Finding
from tabwash.io import read
from tabwash.recipe import replay_log, run
from tabwash.recipe.review.decisions import Decisions, decided, from_line, to_line
from tabwash.recipe.spec import Plan

TABLE = pl.DataFrame({"a": np.arange(8) + 0.5, "b": np.arange(8) * 10})
(READING,) = read(TABLE)
CHOICES = st.tuples(
    st.lists(st.integers(0, 7), min_size=1, max_size=3, unique=True).map(sorted),
    st.sampled_from("ab"),
    st.sampled_from(["keep", "replace", "blank", "drop", None]),
    st.integers(100, 999),
)


@given(st.lists(CHOICES, max_size=8))
def test_stored_decisions_do_what_a_loop_over_them_would(choices):
    made, standing = [], {}
    for rows, name, action, value in choices:
        made.append(decided(Finding(np.array(rows), name, "value", "odd"), action, str(value)))
        standing.pop((rows[0], rows[-1], name), None)
        standing[rows[0], rows[-1], name] = (rows, name, action, value)
    cells, dropped = TABLE.to_dicts(), set()
    for rows, name, action, value in standing.values():
        dropped |= set(rows) if action == "drop" else set()
        for row in rows if action in ("replace", "blank") else ():
            cells[row][name] = value if action == "replace" else None
    decisions = Decisions().then(from_line(to_line(found)) for found in made)
    outcome = run.fit(Plan(READING.settled, []), READING, decisions)
    assert outcome.table.to_dicts() == [line for row, line in enumerate(cells) if row not in dropped]
    assert replay_log.undo(outcome.table, outcome.changes).equals(TABLE)


def test_a_code_with_a_proposal_is_blanked_everywhere_beside_another_decision():
    rng, zeros = np.random.default_rng(0), [100, 200, 250, 400, 450]
    x = rng.normal(50, 8, 600).round(1)
    y, z = (2 * x + rng.normal(0, 1, 600)).round(1), (x + rng.normal(0, 1, 600)).round(1)
    # Only the first zero is odd for its row.
    x[[10, *zeros]], x[300], y[zeros], z[zeros] = 0, 95, rng.normal(0, 1, 5).round(1), rng.normal(0, 1, 5).round(1)
    first = tabwash.clean(pl.DataFrame({"x": x, "y": y, "z": z})).outcome
    made = [decided(found, "blank") for one in first.problems for found in one.findings if found.column == "x"]
    settled = run.fit(first.fitted.plan, first.reading, Decisions().then(made)).table
    assert settled["x"].is_null().arg_true().to_list() == sorted([10, 300, *zeros])
