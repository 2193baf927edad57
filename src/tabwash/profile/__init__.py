"""What a typed table holds: each column's kind, the sentinels, the time column and the groups."""

from tabwash.profile.doubts import Doubt
from tabwash.profile.kinds import KINDS, Kind, kind_of
from tabwash.profile.declarations import is_quantity, kind_declared
from tabwash.profile.quantities import quantities_of
from tabwash.profile.sentinels import CONVENTIONAL_CODES, markers_of
from tabwash.profile.survey import Profile, survey

__all__ = [
    "CONVENTIONAL_CODES",
    "KINDS",
    "Doubt",
    "Kind",
    "Profile",
    "is_quantity",
    "kind_declared",
    "kind_of",
    "markers_of",
    "quantities_of",
    "survey",
]
