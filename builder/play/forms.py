"""The pre-game choices other than Deployment: Quest, opponent, Scheme and first turn."""

import hashlib
import secrets
from functools import cached_property
from random import Random

from django import forms
from django.http import QueryDict
from django.utils.http import url_has_allowed_host_and_scheme

from builder.catalogue.cache import get_catalogue
from builder.lists.exceptions import ParseError
from builder.lists.formats.code import read_code
from builder.lists.presenters import get_party_title
from rules import Catalogue, Mustered, Party
from rules.catalogue import get_party_faction
from rules.game.scoring import DRAW_STAT, count_scheme_draws, draw_schemes, get_scheme_deck
from rules.mustering.muster import muster
from rules.records import Quest, Scheme, Stat

RANDOM_QUEST = "*"  # Cannot be a Quest's id.
INITIATIVE_STAT = "M"


class GamePlanForm(forms.Form):
    """The pre-game choices: Quest (scenario), Scheme (secret objective), opponent and first turn.

    The form is validated on construction, and every field is optional. An invalid one is added to
    `errors`, and the properties treat it as blank. Random draws are determined by the `seed` field,
    or by a new seed if that is blank.
    """

    quest = forms.CharField(required=False)
    scheme = forms.CharField(required=False)
    first = forms.CharField(required=False)
    opponent = forms.CharField(required=False)
    # It is in the query string, so that a reload draws the same Quest and Schemes.
    seed = forms.CharField(required=False)

    def __init__(self, party: Party, catalogue: Catalogue, data: QueryDict) -> None:
        super().__init__(data)
        self.party, self.catalogue = party, catalogue
        self.fields["return"] = forms.CharField(required=False)
        self.full_clean()
        self.random_seed = self.cleaned_data.get("seed") or secrets.token_hex(4)

    def clean_quest(self) -> str:
        quest: str = self.cleaned_data["quest"]
        if quest not in ("", RANDOM_QUEST, *self.catalogue.quests):
            raise forms.ValidationError("This party’s edition has no such Quest. Pick one again.")
        return quest

    def clean_opponent(self) -> Party | None:
        code = self.cleaned_data["opponent"]
        try:
            return read_code(code, get_catalogue) if code else None
        except ParseError as error:
            raise forms.ValidationError(f"The opponent’s party cannot be read. {error}") from None

    def clean_return(self) -> str:
        path: str = self.cleaned_data["return"]
        if path and not (path.startswith("/") and url_has_allowed_host_and_scheme(path, None)):
            raise forms.ValidationError("The score can be reported only to a page of this site.")
        return path

    @property
    def opponent_party(self) -> Party | None:
        return self.cleaned_data.get("opponent")

    @property
    def opponent_title(self) -> str:
        party = self.opponent_party
        return get_party_title(party, get_catalogue(party.edition)) if party else ""

    @property
    def return_path(self) -> str:
        return str(self.cleaned_data.get("return", ""))

    @property
    def has_first_turn(self) -> bool:
        return self.cleaned_data.get("first") != "them"

    @property
    def requested_quest_id(self) -> str:
        """The `quest` parameter: a Quest's id, `RANDOM_QUEST`, or "" if it is blank or invalid.

        Without that parameter, it is the first of `party.quests` that the catalogue has, or "".
        """
        if "quest" in self.data:
            return str(self.cleaned_data.get("quest", ""))
        return next((quest for quest in self.party.quests if quest in self.catalogue.quests), "")

    @cached_property
    def selected_quest(self) -> Quest | None:
        if self.requested_quest_id != RANDOM_QUEST:
            return self.catalogue.quests.get(self.requested_quest_id)
        # Draw from the newest season's Quests and those without a season.
        quests = list(self.catalogue.quests.values())
        newest_season = max((quest.season or 0 for quest in quests), default=0)
        candidates = [quest for quest in quests if quest.season in (None, newest_season)]
        return Random(f"quest {self.random_seed}").choice(candidates) if candidates else None

    @cached_property
    def leader(self) -> Mustered | None:
        return _find_leader(self.party, self.catalogue)

    @property
    def intellect(self) -> Stat:
        return self.leader.stats.get(DRAW_STAT) if self.leader else None

    @property
    def morale(self) -> Stat:
        return self.leader.stats.get(INITIATIVE_STAT) if self.leader else None

    @property
    def opponent_morale(self) -> Stat:
        party = self.opponent_party
        leader = _find_leader(party, get_catalogue(party.edition)) if party else None
        return leader.stats.get(INITIATIVE_STAT) if leader else None

    @cached_property
    def deck_faction(self) -> str | None:
        faction = get_party_faction(self.party, self.catalogue)
        return faction.id if faction else self.catalogue.neutral

    @cached_property
    def drawn_schemes(self) -> tuple[Scheme, ...]:
        draw_count = count_scheme_draws(self.intellect, self.selected_quest)
        return draw_schemes(self.deck_faction, draw_count, self.catalogue, self.random_seed)

    @cached_property
    def undrawn_schemes(self) -> list[Scheme]:
        """The deck's Schemes (secret objectives) other than `drawn_schemes`, sorted by name.

        They are offered to a player who drew from physical cards instead. The list is empty if no
        Schemes have been drawn.
        """
        deck = get_scheme_deck(self.deck_faction, self.catalogue) if self.drawn_schemes else []
        remaining_schemes = (scheme for scheme, _ in deck if scheme not in self.drawn_schemes)
        return sorted(remaining_schemes, key=lambda scheme: scheme.name)

    @cached_property
    def drawn_choices(self) -> list[tuple[str, Scheme]]:
        return [(self._compute_scheme_alias(scheme), scheme) for scheme in self.drawn_schemes]

    @cached_property
    def undrawn_choices(self) -> list[tuple[str, Scheme]]:
        return [(self._compute_scheme_alias(scheme), scheme) for scheme in self.undrawn_schemes]

    @cached_property
    def selected_scheme(self) -> Scheme | None:
        choices = dict(self.drawn_choices + self.undrawn_choices)
        return choices.get(self.cleaned_data.get("scheme", ""))

    def _compute_scheme_alias(self, scheme: Scheme) -> str:
        """Return an 8-digit hex hash of `random_seed` and the id of `scheme`.

        It replaces the id in the URL, because a Scheme is secret and the opponent may see the
        screen.
        """
        return hashlib.sha256(f"{self.random_seed} {scheme.id}".encode()).hexdigest()[:8]


def _find_leader(party: Party, catalogue: Catalogue) -> Mustered | None:
    return next(
        (mustered for mustered in muster(party, catalogue) if mustered and mustered.leader), None
    )
