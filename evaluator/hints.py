"""How much help an agent gets."""

from enum import StrEnum


class HintLevel(StrEnum):
    DEFAULT = "default"
    HINTS = "hints"
    MORE_DETAILED_HINTS = "more_detailed_hints"

    @property
    def label(self) -> str:
        return _LABELS[self]


_LABELS = {
    HintLevel.DEFAULT: "No hints",
    HintLevel.HINTS: "Hints",
    HintLevel.MORE_DETAILED_HINTS: "Detailed hints",
}
