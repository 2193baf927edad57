"""Fisher's function and its test, in words."""

import math
from collections.abc import Sequence

import numpy as np

from tabwash.core import text
from tabwash.core.messages import msg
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
    if len(terms) <= MOST_TERMS:
        return f"u = {shown}"
    return msg("u = {terms} + {more}", terms=shown, more=text.count(len(terms) - MOST_TERMS, "smaller term"))


def contrast(moments: GroupMoments, names: Sequence[str]) -> str:
    """The variables that carry most of D², with both groups' means."""
    shares = moments.coefficients * (moments.means[1] - moments.means[0])
    chosen = [at for at in np.argsort(-shares, kind="stable")[:3] if shares[at] >= shares.max() / 4]
    normal, outlier = ([text.about(mean) for mean in means] for means in moments.means)
    phrases = [
        msg("{name} (mean {theirs} against {normal})", name=names[at], theirs=outlier[at], normal=normal[at])
        for at in chosen
    ]
    return msg("The outliers differ from the normal rows most in {variables}.", variables=text.listing(phrases))


def sentences(moments: GroupMoments, names: Sequence[str], alpha: float) -> list[str]:
    """What separates two groups, and whether to believe it."""
    f, (width, rest), p_value = moments.f_test()
    normal, outliers = moments.counts.tolist()
    groups = text.listing([text.count(outliers, "outlier"), text.count(normal, "normal row")])
    if not moments.d2 > 0:
        return [
            msg("The {groups} have the same means, so no weighted sum of the columns separates them.", groups=groups)
        ]
    facts = {"function": function(moments, names), "midpoint": moments.coefficients @ moments.means.mean(axis=0)}
    said = [
        contrast(moments, names),
        msg("Fisher's function is {function}; the outliers' side is above {midpoint:.4g}.", **facts),
    ]
    if math.isnan(p_value):
        variables = text.count(len(names), "variable")
        return [
            *said,
            msg("{groups} are too few to test a function of {variables}.", groups=groups, variables=variables),
        ]
    facts = {"d2": moments.d2, "f": f, "width": width, "rest": rest}
    facts["p"] = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"
    test = msg("D² = {d2:.3g}, F = {f:.3g} on {width:,} and {rest:,} degrees of freedom, {p}", **facts)
    if p_value >= alpha:
        doubt = msg(
            "The difference between the {groups} may be chance ({test}). Either they are too few, "
            "or the outliers lie on several sides, where no one function parts them.",
            groups=groups,
            test=test,
        )
        return [*said, doubt]
    said.append(msg("The difference between the {groups} is more than chance ({test}).", groups=groups, test=test))
    if normal + outliers < ROWS_PER_VARIABLE * width:
        said.append(msg("With under {n} rows for each variable, the coefficients are rough.", n=ROWS_PER_VARIABLE))
    return said
