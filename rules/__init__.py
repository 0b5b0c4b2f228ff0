"""The game rules in pure Python. The names exported here are public; the submodules are not."""

from rules.catalogue import Catalogue
from rules.findings import Finding
from rules.mustering.muster import muster
from rules.mustering.types import Mustered
from rules.party import Model, Party, Purchase, Question
from rules.validation import Verdict, validate

__all__ = [
    "Catalogue",
    "Finding",
    "Model",
    "Mustered",
    "Party",
    "Purchase",
    "Question",
    "Verdict",
    "muster",
    "validate",
]
