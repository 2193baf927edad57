"""What a typed table holds: each column's kind, the sentinels, the time column and the groups."""

from tabwash.profile.doubts import Doubt
from tabwash.profile.kinds import KINDS, Kind, kind_of
from tabwash.profile.quantities import is_quantity, quantity_of
from tabwash.profile.sentinels import CONVENTIONAL_CODES, is_far
from tabwash.profile.survey import Profile, survey

__all__ = [
    "CONVENTIONAL_CODES",
    "KINDS",
    "Doubt",
    "Kind",
    "Profile",
    "is_far",
    "is_quantity",
    "kind_of",
    "quantity_of",
    "survey",
]
