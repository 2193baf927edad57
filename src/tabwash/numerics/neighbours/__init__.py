"""Exact nearest neighbours. `Search` is the way in; `ReferenceSet` adds what detectors need of it."""

from tabwash.numerics.neighbours.reference_set import ReferenceSet, Nearest
from tabwash.numerics.neighbours.metric import Metric
from tabwash.numerics.neighbours.pairs import Pairs
from tabwash.numerics.neighbours.search import Search

__all__ = ["Metric", "Nearest", "Pairs", "ReferenceSet", "Search"]
