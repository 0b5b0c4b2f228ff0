"""The groups in which stats are shown on pages and cards."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

# Movement comes first, then the stats that are rolled against, then resilience.
_GROUP_START_STATS = frozenset({"OFF", "T"})


class Named(Protocol):
    @property
    def name(self) -> str: ...


CellT = TypeVar("CellT", bound=Named)


def group_stat_cells(cells: Iterable[CellT]) -> list[list[CellT]]:
    """Split `cells`, in their order, into STA SPD, OFF DEF ACC INT AG, and T ARM HP M.

    A stat that a pack adds joins the group of the stat before it.
    """
    groups: list[list[CellT]] = []
    for cell in cells:
        if not groups or cell.name in _GROUP_START_STATS:
            groups.append([])
        groups[-1].append(cell)
    return groups
