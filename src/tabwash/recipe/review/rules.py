"""A recipe's [[findings]] tables: the action by column and kind, dismissed problems, and trust in a check."""

from dataclasses import dataclass
from typing import Literal

from tabwash.core.choices import Action
from tabwash.core.findings import Finding, Kind
from tabwash.core.parameters import Positive

# A suspect of a check that is trusted no more than this is only unusual.
DISTRUSTED = 0.25


@dataclass(frozen=True)
class Rule:
    # Which findings it is about. What is left out fits any.
    column: str | None = None
    kind: Kind | None = None
    cause: str | None = None
    # The highest score, so that having dismissed a mild case does not hide a gross one.
    up_to: float | None = None
    # `keep` dismisses them, so that they are not listed.
    action: Action | Literal["keep"] | None = None
    # What `replace` writes in place of the proposal.
    value: str | float | None = None
    trust: Positive | None = None

    def is_about(self, column: str | None, kind: str) -> bool:
        return self.column in (None, column) and self.kind in (None, kind)

    def fits(self, found: Finding) -> bool:
        """Of the findings that it is about."""
        is_mild = self.up_to is None or found.score <= self.up_to
        return is_mild and self.cause in (None, found.cause and found.cause.key)
