"""Detectors in time."""

from tabwash.detect.cells.temporal.series_stats import SeriesStats
from tabwash.recipe.storage.format_1.registry import renamed

renamed("Habits", SeriesStats)
