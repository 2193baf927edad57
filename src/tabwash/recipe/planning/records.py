"""The checks of records: declared keys and rules, and those that every table gets."""

from tabwash.core import text
from tabwash.core.messages import msg
from tabwash.core.parameters import as_list
from tabwash.core.table import Table
from tabwash.detect.records.suggested_rules import suggested_rules
from tabwash.io import Reading
from tabwash.recipe.options import Options
from tabwash.recipe.spec import StepSpec
from tabwash.recipe.storage.plan_file import toml_value

_OF_LABELS = [
    StepSpec("detect.placeholder", why=msg("Look for words that stand in for a value, such as UNKNOWN.")),
    StepSpec("detect.spelling", why=msg("Look for labels that are another label, written differently.")),
    StepSpec("detect.pattern", why=msg("Look for the few codes that depart from the shape of the others.")),
    StepSpec("detect.dependency", why=msg("Look for values that contradict the other rows with the same key.")),
]
_KEYS = StepSpec("detect.key", why=msg("Look for repeats in columns that are otherwise unique."))
_DUPLICATES = StepSpec("detect.duplicates", why=msg("Look for rows that were entered twice."))


def record_checks(reading: Reading, options: Options) -> list[StepSpec]:
    steps, keys, rules = [], options.key or [], as_list(options.rule or None)
    if keys:
        keys = [keys] if isinstance(keys, str) else list(keys)
        steps.append(StepSpec("detect.key", {"keys": keys}, msg("A repeat or a blank in a key is an error.")))
    if rules:
        steps.append(StepSpec("detect.rule", {"rules": rules}, msg("A breach of a rule is an error.")))
    if options.steps is not None:
        return steps
    if {"category", "id", "text"} & set(reading.profile.kinds.values()):
        steps += _OF_LABELS
    # A logger's counter starts again, and its readings have neither a sign nor an order to keep.
    if not reading.profile.is_log:
        steps += [_KEYS, _conventions(reading, rules)]
    return [*steps, _DUPLICATES]


def _conventions(reading: Reading, declared: list[str | int]) -> StepSpec:
    why: list[str] = [msg("Look for breaches of an order that nearly all rows keep, absurd years and lone negatives.")]
    table = Table(reading.table, dict(reading.profile.kinds))
    if rules := [(rule, share) for rule, share in suggested_rules(table) if rule not in declared]:
        why += ["To make each breach of these an error, remove the # before `rules`, its rules and `]`.", "rules = ["]
        why += [f"  {toml_value(rule)},  # {text.percent(share)} of the rows" for rule, share in rules]
        why += ["]"]
    return StepSpec("detect.rule", {"discover": True}, "\n".join(why))
