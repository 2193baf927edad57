"""How a fill was made, and what a back-test showed, in words."""

from collections.abc import Sequence

from tabwash.core import text
from tabwash.core.messages import msg
from tabwash.impute.auto.exact import Exact
from tabwash.impute.auto.holdout import FEWEST_TRIALS
from tabwash.impute.auto.lookups import Lookup
from tabwash.impute.auto.validation import LEAST_GAIN, MOST_WRONG, HoldoutScore
from tabwash.impute.codings import Coding, LabelCoding

# The related columns that a reason names.
NAMED = 3


def exact(relation: Exact) -> str:
    if isinstance(relation, Lookup):
        return msg("the one value that goes with this {key} in the other rows", key=relation.sources[0])
    return msg("exactly {formula}, as in the other rows", formula=str(relation))


def from_estimates(formula: str) -> str:
    return msg("{formula}, in which another cell is an estimate", formula=formula)


def estimated(sources: Sequence[str], *, in_series: bool, bridged: bool) -> str:
    """How a gap was estimated, from the related columns that its row has."""
    if bridged and sources:
        return msg("bridged from the readings on either side and the course of {others}", others=text.listing(sources))
    if bridged:
        return msg("bridged from the readings on either side")
    sources = [msg("neighbouring readings"), *sources] if in_series else sources
    return msg("estimated from {sources}", sources=text.listing(sources)) if sources else msg("a typical value")


def with_figures(method: str, verdict: HoldoutScore, coding: Coding) -> str:
    if verdict.error is None:
        return text.clauses(method, msg("untested, as too few values are known"))
    return text.clauses(method, msg("on hidden cells, {figures}", figures=_figures(verdict, coding)))


def _figures(verdict: HoldoutScore, coding: Coding) -> str:
    error, baseline = verdict.error or 0.0, verdict.baseline or 0.0
    if isinstance(coding, LabelCoding):
        return msg("wrong in {error:.0%} of them, the mode in {baseline:.0%}", error=error, baseline=baseline)
    return msg(
        "off by {error} on average, the {typical} by {baseline}",
        error=text.about(error),
        typical=coding.typical_name,
        baseline=text.about(baseline),
    )


def untested(verdict: HoldoutScore) -> str | None:
    if verdict.error is None or verdict.baseline is None or verdict.tested < FEWEST_TRIALS:
        return msg("too few values are known to test a fill")
    return None if verdict.baseline else msg("the known values are all alike, so a blank may mean something else")


def failure(verdict: HoldoutScore, coding: Coding) -> str:
    if why := untested(verdict):
        return why
    figures, typical, error = _figures(verdict, coding), coding.typical_name, verdict.error or 0.0
    if isinstance(coding, LabelCoding) and MOST_WRONG < error < (1 - LEAST_GAIN) * (verdict.baseline or 0):
        return msg("a guess would too often be wrong (on hidden cells, {figures})", figures=figures)
    return msg("no fill clearly beat the {typical} on hidden cells ({figures})", typical=typical, figures=figures)


def too_sparse(share: float, most: float) -> str:
    share = min(share, 0.999)
    return msg("{share:.1%} of the column is missing, more than {most:.0%}", share=share, most=most)


def unvouched(steps: int) -> str:
    return msg("longer than the {steps} that the test vouches for", steps=text.count(steps, "step"))


def blind(predictors: Sequence[str]) -> str:
    return msg("the row has no usable {columns}, which the fill needs", columns=text.listing(predictors, NAMED))
