"""Fisher's function and its test, in words."""

import math
from collections.abc import Sequence

import numpy as np

from tabwash.core import text
from tabwash.detect.supervised.discriminant import GroupMoments

# Terms of the function that are written out. The rest are counted.
MOST_TERMS = 8
# Fewer rows per variable than this let the function fit chance.
ROWS_PER_VARIABLE = 5


def function(moments: GroupMoments, names: Sequence[str]) -> str:
    """u = 0.345 × y1 - 0.13 × y2, with the weightiest terms first."""
    order = np.argsort(-np.abs(moments.coefficients * moments.sigmas), kind="stable")
    terms = [f"{moments.coefficients[at]:+.3g} × {names[at]}" for at in order if moments.coefficients[at]]
    shown = " ".join([*terms[:1], *(f"{term[0]} {term[1:]}" for term in terms[1:MOST_TERMS])]).removeprefix("+") or "0"
    more = f" + {text.count(len(terms) - MOST_TERMS, 'smaller term')}" if len(terms) > MOST_TERMS else ""
    return f"u = {shown}{more}"


def contrast(moments: GroupMoments, names: Sequence[str]) -> str:
    """The variables that carry most of D², with both groups' means."""
    shares = moments.coefficients * (moments.means[1] - moments.means[0])
    chosen = [at for at in np.argsort(-shares, kind="stable")[:3] if shares[at] >= shares.max() / 4]
    normal, outlier = ([text.about(mean) for mean in means] for means in moments.means)
    phrases = [f"{names[at]} (mean {outlier[at]} against {normal[at]})" for at in chosen]
    return f"The outliers differ from the normal rows most in {text.listing(phrases)}."


def sentences(moments: GroupMoments, names: Sequence[str], alpha: float) -> list[str]:
    """What separates two groups, and whether to believe it."""
    f, (width, rest), p_value = moments.f_test()
    normal, outliers = moments.counts.tolist()
    groups = f"{text.count(outliers, 'outlier')} and {text.count(normal, 'normal row')}"
    if not moments.d2 > 0:
        return [f"The {groups} have the same means, so no weighted sum of the columns separates them."]
    midpoint = moments.coefficients @ moments.means.mean(axis=0)
    said = [
        contrast(moments, names),
        f"Fisher's function is {function(moments, names)}; the outliers' side is above {midpoint:.4g}.",
    ]
    if math.isnan(p_value):
        return [*said, f"{groups} are too few to test a function of {text.count(len(names), 'variable')}."]
    chance = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"
    test = f"D² = {moments.d2:.3g}, F = {f:.3g} on {width:,} and {rest:,} degrees of freedom, {chance}"
    if p_value >= alpha:
        doubt = "Either they are too few, or the outliers lie on several sides, where no one function parts them."
        return [*said, f"The difference between the {groups} may be chance ({test}). {doubt}"]
    said.append(f"The difference between the {groups} is more than chance ({test}).")
    if normal + outliers < ROWS_PER_VARIABLE * width:
        said.append(f"With under {ROWS_PER_VARIABLE} rows for each variable, the coefficients are rough.")
    return said
