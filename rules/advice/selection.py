"""Track what a fill adds, so that it keeps to the stock and differs from the previous fills."""

from collections import Counter
from collections.abc import Mapping, Sequence

from rules.records import Profile, Upgrade

Purchasable = Profile | Upgrade


class FillSelection:
    """The counts of the profiles and upgrades that the fill under construction adds.

    `try_add` rejects a record if all of its copies in `stock` are selected, or if the selection
    would repeat more than two thirds, by points, of any of `previous_fills`.
    """

    def __init__(
        self, stock: Mapping[Purchasable, int], previous_fills: Sequence[Counter[Purchasable]]
    ) -> None:
        self.stock, self.previous_fills = stock, previous_fills
        self.counts: Counter[Purchasable] = Counter()
        self.previous_counts = Counter(record for fill in previous_fills for record in fill)
        self._remaining_overlaps = [
            sum(_get_overlap_weight(record) * count for record, count in fill.items()) * 2 // 3
            for fill in previous_fills
        ]

    def try_add(self, record: Purchasable) -> bool:
        if self.counts[record] >= self.stock[record]:
            return False
        self._adjust_overlaps(record, -1)
        self.counts[record] += 1
        if min(self._remaining_overlaps, default=0) < 0:
            self.remove_record(record)
            return False
        return True

    def remove_record(self, record: Purchasable) -> None:
        self.counts[record] -= 1
        self._adjust_overlaps(record, +1)

    def is_new(self) -> bool:
        """Return whether the selected `counts` are not a subset of any of `previous_fills`."""
        return not any(self.counts <= fill for fill in self.previous_fills)

    def _adjust_overlaps(self, record: Purchasable, sign: int) -> None:
        if record in self.previous_counts:
            for index, fill in enumerate(self.previous_fills):
                if self.counts[record] < fill.get(record, 0):
                    self._remaining_overlaps[index] += sign * _get_overlap_weight(record)


def _get_overlap_weight(record: Purchasable) -> int:
    return record.cost or 1
