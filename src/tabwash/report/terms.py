"""The keywords of findings.csv and changes.csv as people read them, each with what it means."""

from typing import NamedTuple

from tabwash.core.messages import msg


class Term(NamedTuple):
    name: str
    meaning: str


LEVELS = {
    "error": Term(msg("error"), msg("Provably wrong: it breaks a rule or a limit, or is not of its column's kind.")),
    "suspect": Term(msg("suspect"), msg("Past a check's threshold. It is probably wrong, but may be real.")),
    "unusual": Term(msg("unusual"), msg("Only among the oddest, or likely to be real. It asks for no decision.")),
}
KINDS = {
    "value": Term(msg("odd value"), msg("A value far from what its column and its row suggest.")),
    "row": Term(msg("odd row"), msg("A row that is odd as a whole, with no one value to blame.")),
    "text": Term(msg("stray text"), msg("Text in a column of numbers or times. The cell is left empty.")),
    "code": Term(msg("possible code"), msg("A number that may stand for 'no reading'.")),
    "leak": Term(msg("target leak"), msg("A column that gives the target away.")),
    "batch": Term(msg("changed file"), msg("A way in which this file differs from the one that was fitted.")),
    "duplicate": Term(msg("duplicate row"), msg("A row that repeats an earlier one.")),
    "key": Term(msg("repeated key"), msg("A value that should occur once, and occurs again.")),
    "dependency": Term(msg("mismatch"), msg("A value that disagrees with the other rows of the same key.")),
    "spelling": Term(msg("spelling"), msg("Another way of writing a common label.")),
    "placeholder": Term(msg("placeholder"), msg("A word that stands in for a missing value.")),
    "pattern": Term(msg("odd form"), msg("A value that is not written like the rest of its column.")),
    "rule": Term(msg("broken rule"), msg("A row that breaks a rule which was declared, or which the others keep.")),
    "spike": Term(msg("spike"), msg("A reading far from its neighbours in time.")),
    "stuck": Term(msg("stuck sensor"), msg("The same reading for longer than this sensor usually holds one.")),
    "fault": Term(msg("sensor fault"), msg("A stretch of readings that cannot be real.")),
    "clipped": Term(msg("end of range"), msg("Readings at the limit of what the sensor can report.")),
    "shift": Term(msg("level shift"), msg("A step to a new level, which stays.")),
    "event": Term(msg("event"), msg("An unusual stretch that may well be real.")),
    "sensor": Term(msg("sensor disagrees"), msg("One sensor departs from those that measure the same.")),
    "alarm": Term(msg("alarm"), msg("Enough detectors agree.")),
    "absent": Term(msg("absent times"), msg("Time stamps that are missing from a regular series.")),
    "silence": Term(msg("silence"), msg("A long time without any row.")),
    "repeated": Term(msg("repeated time"), msg("A time stamp that occurs twice in one series.")),
    "order": Term(msg("out of order"), msg("A row whose time is out of order.")),
    "stray": Term(msg("stray time"), msg("A time stamp far from the others, or off their grid.")),
    "blank": Term(msg("no time"), msg("A row without a time stamp.")),
    "clock": Term(msg("clock shift"), msg("The logger's clock has moved.")),
}
# What was done, by the log's action and by a decision's.
CHANGES = {
    "read": msg("converted on reading"),
    "missing": msg("made missing"),
    "filled": msg("filled"),
    "blanked": msg("blanked"),
    "replaced": msg("replaced"),
    "clipped": msg("clipped"),
    "dropped": msg("dropped"),
}
DECIDED = {
    "keep": msg("kept"),
    "replace": CHANGES["replaced"],
    "blank": CHANGES["blanked"],
    "clip": CHANGES["clipped"],
    "drop": CHANGES["dropped"],
    "confirmed": msg("confirmed"),
    "mixed": msg("decided"),
}
COLUMN_KINDS = {
    "number": msg("number"),
    "category": msg("category"),
    "time": msg("time"),
    "id": msg("id"),
    "text": msg("text"),
}


def kind(keyword: str) -> Term:
    return KINDS.get(keyword) or Term(keyword, "")
