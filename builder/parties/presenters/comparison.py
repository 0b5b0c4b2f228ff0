"""Display data for two lists side by side, and for the changes since a version."""

from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from django.utils.translation import gettext

from builder.catalogue.cache import get_catalogue
from builder.lists.diff import ListDiff, compute_list_diff, normalize_model, pair_models
from builder.parties.models import PartyVersion, SavedParty
from builder.parties.presenters.party import ModelLine, PartyLines, UpgradeLine, build_party_lines
from builder.parties.rejections import FIELD_LABELS
from builder.parties.services.versions import build_restored_party
from rules import Catalogue, Party, Verdict
from rules.catalogue import get_party_faction
from rules.party import strip_hidden
from rules.records import Faction


@dataclass(frozen=True)
class ComparedList:
    title: str
    party: Party
    verdict: Verdict
    url: str

    @classmethod
    def from_saved_party(cls, saved_party: SavedParty) -> "ComparedList":
        url = saved_party.get_absolute_url()
        return cls(saved_party.title, saved_party.party, saved_party.verdict, url)

    @classmethod
    def from_version(cls, saved_party: SavedParty, version: PartyVersion) -> "ComparedList":
        party = build_restored_party(saved_party, version)
        return cls(
            version.name, party, saved_party.validate_party(party), version.get_absolute_url()
        )

    @property
    def catalogue(self) -> Catalogue:
        return get_catalogue(self.party.edition)

    @property
    def faction(self) -> Faction | None:
        return get_party_faction(self.party, self.catalogue)


class ModelCell(NamedTuple):
    line: ModelLine
    catalogue: Catalogue
    photo_url: str


class PoolRow(NamedTuple):
    name: str
    counts: tuple[int, int]


@dataclass(frozen=True)
class SideBySide:
    """The rows of two lists. A cell is None if that list has no counterpart of the row's model."""

    different_rows: list[tuple[ModelCell | None, ModelCell | None]]
    common_rows: list[tuple[ModelCell | None, ModelCell | None]]
    pool_rows: list[PoolRow]


def build_side_by_side(
    first: ComparedList, second: ComparedList, photo_urls: dict[str, str]
) -> SideBySide:
    """Return the aligned rows of two lists. `photo_urls` has the owner's photos by profile id."""
    first_lines, second_lines = (
        build_party_lines(side.party, side.catalogue, side.verdict) for side in (first, second)
    )
    first_models, second_models = (
        list(map(normalize_model, strip_hidden(side.party).models)) for side in (first, second)
    )

    def build_cell(side: ComparedList, lines: PartyLines, index: int | None) -> ModelCell | None:
        if index is None:
            return None
        line = lines.models[index]
        return ModelCell(line, side.catalogue, photo_urls.get(line.model.profile, ""))

    different_rows, common_rows, unpaired_rows = [], [], []
    for left, right in pair_models(first_models, second_models):
        row = (build_cell(first, first_lines, left), build_cell(second, second_lines, right))
        if left is None or right is None:
            unpaired_rows.append(row)
        elif first_models[left] == second_models[right]:
            common_rows.append(row)
        else:
            different_rows.append(row)
    # A model that only one list has faces one that only the other has, as in a swap.
    different_rows += zip_longest(
        (cell for cell, _ in unpaired_rows if cell), (cell for _, cell in unpaired_rows if cell)
    )
    pool_rows = _build_pool_rows(first_lines.pool, second_lines.pool)
    return SideBySide(different_rows, common_rows, pool_rows)


def _build_pool_rows(
    first_pool: tuple[UpgradeLine, ...], second_pool: tuple[UpgradeLine, ...]
) -> list[PoolRow]:
    first_counts, second_counts = (
        Counter(line.name for line in pool) for pool in (first_pool, second_pool)
    )
    return [
        PoolRow(name, (first_counts[name], second_counts[name]))
        for name in sorted(first_counts | second_counts)
    ]


@dataclass(frozen=True)
class VersionRow:
    version: PartyVersion
    compared: ComparedList
    changes: ListDiff  # from the version to the party as it is now
    is_current: bool


def list_version_rows(saved_party: SavedParty) -> list[VersionRow]:
    """Return a row for each version of `saved_party`, newest first."""
    rows = []
    for version in saved_party.versions.reverse():
        compared = ComparedList.from_version(saved_party, version)
        changes = _compute_changes(compared.party, saved_party.party)
        rows.append(VersionRow(version, compared, changes, compared.party == saved_party.party))
    return rows


def _compute_changes(before: Party, after: Party) -> ListDiff:
    diff = compute_list_diff(
        strip_hidden(before), strip_hidden(after), get_catalogue(after.edition)
    )
    old_settings, new_settings = _list_settings(before), _list_settings(after)
    return ListDiff(
        diff.only_first + [line for line in old_settings if line not in new_settings],
        diff.only_second + [line for line in new_settings if line not in old_settings],
    )


def _list_settings(party: Party) -> list[str]:
    catalogue = get_catalogue(party.edition)
    settings = [
        (FIELD_LABELS["size"], party.size),
        (FIELD_LABELS["play"], party.play.title()),
        (FIELD_LABELS["kind"], gettext("Roster") if party.kind == "roster" else gettext("Party")),
        (gettext("Edition"), catalogue.edition.name),
        *((gettext("Quest"), catalogue.get_quest_name(quest)) for quest in party.quests),
    ]
    template = gettext("%(setting)s: %(value)s")
    return [template % {"setting": label, "value": value} for label, value in settings]
