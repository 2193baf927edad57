"""Labels that were recoded, as against labels that come and go."""

import polars as pl

from tabwash.core import text
from tabwash.core.messages import msg
from tabwash.core.table import label_counts
from tabwash.detect.batch.breakage import LEAST_ROWS, NOTICEABLE, STANDARD_ERRORS, Change, Comparison, rose
from tabwash.detect.batch.column_stats import LabelStats, Mean, checksum
from tabwash.detect.records.variants import fingerprint

# Months, weekdays and seasons, whole or cut short, in English, German and Chinese.
_CALENDAR = (
    "january february march april may june july august september october november december "
    "monday tuesday wednesday thursday friday saturday sunday weekday weekend spring summer autumn fall winter "
    "januar februar märz mrz mai juni juli oktober dezember montag dienstag mittwoch donnerstag freitag samstag "
    "sonntag werktag wochenende frühling frühjahr sommer herbst"
)
_SHORTENED = sorted({name[:length] for name in _CALENDAR.split() for length in (2, 3, 4, None)})
_NAMES_A_PERIOD = rf"(?i)\d|[年月周週季]|星期|工作日|^[春夏秋冬]天?$|^({'|'.join(_SHORTENED)})\.?$"


def relabelled(one: Comparison) -> Change | None:
    then, now = one.then.labels, one.now.labels
    if not (then and now) or len(one.values) < LEAST_ROWS:
        return None
    counts = label_counts(one.values).with_columns(share=pl.col("count") / len(one.values))
    new = counts.filter(~pl.col("label").is_in(list(then.shares)))
    if then.shares:
        change = _respelled(one, then, new) or _recoded(one, then, now, new)
    else:
        change = _commonest_gone(one, then, counts)
    return change or _restyled(one, then, now) or _arrived(one, then, new)


def _respelled(one: Comparison, then: LabelStats, new: pl.DataFrame) -> Change | None:
    known = {fingerprint(label.strip()): label for label in then.shares}
    olds = ((known.get(fingerprint(label.strip())), label, rows) for label, rows, _ in new.head(100).rows())
    pairs = [pair for pair in olds if pair[0] is not None]
    if sum(rows for *_, rows in pairs) < max(LEAST_ROWS, (NOTICEABLE + then.unnamed) * len(one.values)):
        return None
    examples = [msg("{old!r} is now {new!r}", old=old, new=label) for old, label, _ in pairs]
    reason = msg("{column} is spelled in another way: {examples}", column=one.name, examples=text.listing(examples, 3))
    return Change("recoded", reason, score=2.0)


def _is_gone(then: Mean, share: float, rows: int) -> bool:
    """Whether a common label has all but vanished from more rows than chance would keep it out of."""
    return then.value >= NOTICEABLE / 2 and share <= then.value / 10 and then.value * rows >= 2 * STANDARD_ERRORS


def _recoded(one: Comparison, then: LabelStats, now: LabelStats, new: pl.DataFrame) -> Change | None:
    """A label is gone, and one that the fitted file lacks has about its share."""
    gone = [label for label, share in then.shares.items() if _is_gone(share, now.shares[label].value, len(one.values))]
    if not gone or not new.height or new["share"][0] < then.shares[gone[0]].value / 2:
        return None
    # A campaign or a release has its weeks, and gives way to the next.
    moves_on = (then.turnover > 0.5 and len(gone) > 1) or (len(then.shares) > 1 and one.days_held >= 7)
    names_periods = pl.Series([gone[0], new["label"][0]]).str.contains(_NAMES_A_PERIOD).all()
    if moves_on or (
        names_periods and (len(then.shares) == 1 or then.turnover > 0 or then.shares[gone[0]].wander > NOTICEABLE)
    ):
        return None
    reason = msg(
        "{column} seems recoded: {old!r} was in {then} of the rows and is gone, while {new!r} is new and in {now}",
        column=one.name,
        old=gone[0],
        then=text.percent(then.shares[gone[0]].value),
        new=new["label"][0],
        now=text.percent(new["share"][0]),
    )
    return Change("recoded", reason, score=2.0)


def _commonest_gone(one: Comparison, then: LabelStats, counts: pl.DataFrame) -> Change | None:
    """In a column whose labels are not stored: the commonest is gone, and another has taken its share."""
    commonest, rows = then.commonest, len(one.values)
    label, _, heir = counts.row(0)
    share = max(
        (share for label, _, share in counts.head(100).rows() if checksum(label) == then.commonest_checksum), default=0
    )
    is_steady = commonest.value > STANDARD_ERRORS * commonest.standard_error(rows) / 2
    if not (_is_gone(commonest, share, rows) and is_steady and heir >= commonest.value / 2):
        return None
    reason = msg(
        "{column} seems recoded: the label that was in {then} of the rows is gone, and {new!r} is in {now}",
        column=one.name,
        then=text.percent(commonest.value),
        new=label,
        now=text.percent(heir),
    )
    return Change("recoded", reason, score=1.5)


def _restyled(one: Comparison, then: LabelStats, now: LabelStats) -> Change | None:
    styles = {
        "lower": msg("in lower case"),
        "upper": msg("in upper case"),
        "mixed": msg("in mixed case"),
        "digits": msg("a number"),
    }
    for style, words in styles.items():
        before, share = then.styles[style], now.styles[style].value
        if before.value < NOTICEABLE and share > 0.5 and rose(before, share, len(one.values)):
            shares = {
                "column": one.name,
                "style": words,
                "now": text.percent(share),
                "then": text.percent(before.value),
            }
            return Change(
                "recoded", msg("{column} is {style} in {now} of the rows; in the fitted file, in {then}", **shares)
            )
    return None


def _arrived(one: Comparison, then: LabelStats, new: pl.DataFrame) -> Change | None:
    # A label that was rare in the fitted file is not stored, and so looks new.
    common = new.filter(pl.col("share") > 2 * then.unnamed)
    if not then.shares or then.turnover > 0.5 or not common.height:
        return None
    labels = text.listing([text.quoted(label) for label in common["label"]], 3)
    share = float(common["share"].sum())
    reason = msg(
        "{column} has new labels in {share} of the rows: {labels}",
        column=one.name,
        share=text.percent(share),
        labels=labels,
    )
    return Change("new", reason, False, share)
