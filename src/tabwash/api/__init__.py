"""The library's front door: clean a table, replay a recipe, learn from verdicts."""

from tabwash.api.cleaning import clean
from tabwash.api.recipe import Recipe, load
from tabwash.api.result import Result
from tabwash.api.reviewing import review
from tabwash.api.undoing import redo, undo

__all__ = ["Recipe", "Result", "clean", "load", "redo", "review", "undo"]
