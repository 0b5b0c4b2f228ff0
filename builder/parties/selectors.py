"""Read-only queries for saved parties: by owner, and as summaries for lists."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from builder.accounts.guests import build_owner_filter
from builder.parties.constraints import deserialize_constraints, serialize_constraints
from builder.parties.models import IS_UNTOUCHED, FinishedGame, SavedParty, prefetch_constraints
from builder.search_text import compact_search_text
from rules import Catalogue, Party, Verdict
from rules.party import strip_extra
from rules.questions import CONSTRAINT_FAILURE, is_constraint_failure

_MAX_UNTRIMMED_LENGTH = 2000  # characters; most parties are shorter
_MAX_QUESTION_LENGTH = 80


def get_listed_parties(request: HttpRequest) -> QuerySet[SavedParty]:
    """Return the client's parties for My parties, most recently changed first.

    Deleted parties are omitted, as are those created empty and never edited or shared.
    """
    return get_accessible_parties(request).exclude(IS_UNTOUCHED).order_by("-updated", "-pk")


def get_accessible_parties(request: HttpRequest) -> QuerySet[SavedParty]:
    return SavedParty.objects.filter(build_owner_filter(request), deleted=None)


def list_picked_parties(roster: SavedParty) -> list[SavedParty]:
    """Return the undeleted parties picked from `roster`, oldest first.

    They come from `load_party_summaries`, which drops data from large parties, so they must not be
    saved. The list is empty if `roster` is deleted or is no longer a roster.
    """
    return [
        saved_party
        for saved_party in load_party_summaries(roster.picks.filter(deleted=None).order_by("pk"))
        if saved_party.source_roster
    ]


def get_deleted_parties(request: HttpRequest) -> QuerySet[SavedParty]:
    return (
        SavedParty.objects.filter(build_owner_filter(request))
        .exclude(deleted=None)
        .order_by("-deleted")
    )


def get_owned_party_or_404(request: HttpRequest, key: str) -> SavedParty:
    """Return the client's party with `key`. Raise Http404 if missing, deleted or not theirs."""
    return get_object_or_404(get_accessible_parties(request).select_related("owner"), key=key)


def load_party_summaries(queryset: QuerySet[SavedParty]) -> list[SavedParty]:
    """Return the parties of `queryset` for a list page, with rosters and constraints prefetched.

    To bound memory, rows are read one at a time, and a large party is trimmed in memory: it loses
    its extension data (`x-` keys) and the details of its questions. Each result has the right title
    and verdict, but must never be saved, copied or exported.
    """
    parties = _read_trimmed_parties(queryset)
    parties_without_roster = [
        saved_party for saved_party in parties if not SavedParty.roster.is_cached(saved_party)
    ]
    rosters = {saved_party.pk: saved_party for saved_party in parties}
    roster_ids = {
        saved_party.roster_id for saved_party in parties_without_roster if saved_party.roster_id
    }
    if missing_ids := roster_ids - rosters.keys():
        missing_rosters = _read_trimmed_parties(SavedParty.objects.filter(pk__in=missing_ids))
        rosters |= {roster.pk: roster for roster in missing_rosters}
    for saved_party in parties_without_roster:
        if saved_party.roster_id in rosters:
            saved_party.roster = rosters[saved_party.roster_id]
    prefetch_constraints(parties)
    return parties


def load_full_party(summary: SavedParty) -> SavedParty:
    """Return the complete SavedParty for `summary`, an item of `load_party_summaries`.

    That is `summary` itself, unless its document was trimmed and must be queried again.
    """
    is_trimmed = "document" in summary.get_deferred_fields()
    return SavedParty.objects.get(pk=summary.pk) if is_trimmed else summary


def summarize_party(party: Party) -> Party:
    """Return a smaller copy of `party` that gets the same verdict.

    Extension data (`x-` keys) is removed. Each question loses its answers, and its text and message
    are truncated to `_MAX_QUESTION_LENGTH`.
    """
    questions = (
        replace(
            question,
            text=question.text[:_MAX_QUESTION_LENGTH],
            content=question.message[:_MAX_QUESTION_LENGTH],
            answers=(),
            extra=(CONSTRAINT_FAILURE,) if is_constraint_failure(question) else (),
        )
        for question in party.questions
    )
    return replace(strip_extra(party), questions=tuple(questions))


def _read_trimmed_parties(queryset: QuerySet[SavedParty]) -> list[SavedParty]:
    return [_trim_saved_party(saved_party) for saved_party in queryset.iterator(chunk_size=1)]


def _trim_saved_party(saved_party: SavedParty) -> SavedParty:
    if len(saved_party.document) > _MAX_UNTRIMMED_LENGTH:
        saved_party.stored_party = summarize_party(saved_party.stored_party)
        del saved_party.document  # makes it a deferred field
    if len(saved_party.conditions_json) > _MAX_UNTRIMMED_LENGTH:
        constraints = deserialize_constraints(saved_party.conditions_json)
        roster = summarize_party(constraints.roster) if constraints.roster else None
        saved_party.conditions_json = serialize_constraints(replace(constraints, roster=roster))
    return saved_party


@dataclass(frozen=True)
class PartyGroup:
    """An item of My parties: a party, or a roster with the parties picked from it."""

    saved_party: SavedParty
    picked_parties: tuple[SavedParty, ...]


def group_and_filter_parties(
    parties: Sequence[SavedParty], search: str, faction_filter: str
) -> list[PartyGroup]:
    """Group `parties` by source roster, and keep those that match `search` and `faction_filter`.

    Each word of `search` must occur in a party's text, such as its title, notes or model names.
    `faction_filter` is a value of `get_faction_filter_value`, or "" for any. A roster that matches
    keeps all its picked parties. One that does not match is kept with those that do, if any. Groups
    are ordered by their first member in `parties`, and picked parties oldest first.
    """
    groups: dict[SavedParty, list[SavedParty]] = {}
    for saved_party in parties:
        group = groups.setdefault(saved_party.source_roster or saved_party, [])
        if saved_party.source_roster:
            group.append(saved_party)
    search_words = [compact_search_text(word) for word in search.replace("-", " ").split()]
    matching_groups = []
    for parent, picked_parties in groups.items():
        matching_parties = [
            saved_party
            for saved_party in picked_parties
            if _matches_filters(saved_party, search_words, faction_filter)
        ]
        if _matches_filters(parent, search_words, faction_filter):
            matching_parties = picked_parties
        elif not matching_parties:
            continue
        oldest_first = sorted(matching_parties, key=lambda saved_party: saved_party.pk)
        matching_groups.append(PartyGroup(parent, tuple(oldest_first)))
    return matching_groups


def get_faction_filter_value(saved_party: SavedParty) -> str:
    """Return the faction filter's value for `saved_party`: a faction id, "guildsworn" or "none"."""
    if saved_party.party.play == "guildsworn":
        return "guildsworn"
    return saved_party.party.faction or "none"


def compute_verdict_if_moved(
    saved_party: SavedParty, current_catalogue: Catalogue
) -> Verdict | None:
    """Return the verdict that `saved_party` would get in the edition of `current_catalogue`.

    Return None if its total cost and status would both stay the same, or if it was built for an
    event, which fixes its edition.
    """
    edition_id = current_catalogue.edition.id
    if saved_party.party.edition == edition_id or saved_party.is_for_event:
        return None
    verdict = saved_party.verdict
    moved_verdict = saved_party.validate_party(replace(saved_party.party, edition=edition_id))
    if (
        verdict.points.total == moved_verdict.points.total
        and verdict.status == moved_verdict.status
    ):
        return None
    return moved_verdict


def _matches_filters(saved_party: SavedParty, search_words: list[str], faction_filter: str) -> bool:
    if faction_filter and get_faction_filter_value(saved_party) != faction_filter:
        return False
    if not search_words:
        return True
    party, catalogue = saved_party.party, saved_party.catalogue
    texts = [
        saved_party.title,
        saved_party.faction_label,
        party.kind,
        party.notes,
        saved_party.model_names,
    ]
    texts += map(saved_party.catalogue.get_quest_name, party.quests)
    texts += [model.nickname for model in party.models]
    texts += [catalogue.get_profile_name(model.mount) for model in party.models if model.mount]
    texts += [catalogue.get_upgrade_name(purchase.upgrade) for purchase in party.purchases]
    texts += [saved_party.constraints.label] if saved_party.constraints else []
    text = " ".join(map(compact_search_text, " ".join(texts).split()))
    return all(word in text for word in search_words)


@dataclass(frozen=True)
class WinLossRecord:
    games: Sequence[FinishedGame]

    @property
    def win_count(self) -> int:
        return sum(game.vp > game.vp_against for game in self.games)

    @property
    def draw_count(self) -> int:
        return sum(game.vp == game.vp_against for game in self.games)

    @property
    def loss_count(self) -> int:
        return sum(game.vp < game.vp_against for game in self.games)


def get_win_loss_records(parties: Iterable[SavedParty]) -> dict[SavedParty, WinLossRecord]:
    """Return a WinLossRecord for each of `parties` that has finished games, newest game first.

    Soft-deleted games are omitted. A picked party's games also count for its source roster, which
    gets a key even if it is not in `parties`.
    """
    parties_by_id = {saved_party.pk: saved_party for saved_party in parties}
    owner_ids = {saved_party.owner_id for saved_party in parties_by_id.values()}
    games_by_party = defaultdict(list)
    owner_games = FinishedGame.objects.filter(saved__owner__in=owner_ids, removed=False)
    for game in owner_games.order_by("-finished", "-pk"):
        if saved_party := parties_by_id.get(game.saved_id):
            game.saved = saved_party
            games_by_party[saved_party].append(game)
            if saved_party.source_roster:
                games_by_party[saved_party.source_roster].append(game)
    return {saved_party: WinLossRecord(games) for saved_party, games in games_by_party.items()}
