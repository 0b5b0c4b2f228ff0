"""Forms for a round's settings, the scoring, and game results."""

from typing import Any

from django import forms

from builder.events.conflicts import ConflictCheckedForm
from builder.events.models import Event
from builder.events.names import sanitize_line
from builder.events.rounds.models import MAX_NOTE, Game
from builder.events.rounds.services.results import GameOutcome
from builder.form_errors import DescriptiveForm
from rules.tournament.standings import MAX_VP

MAX_MINUTES = 600
MAX_TOURNAMENT_POINTS = 100


class RoundForm(DescriptiveForm):
    quest = forms.ChoiceField(required=False)
    minutes = forms.IntegerField(
        label="Minutes on the clock",
        min_value=1,
        max_value=MAX_MINUTES,
        required=False,
        help_text="Leave it empty for no clock.",
    )

    def __init__(self, event: Event, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        seasons: dict[str, list[tuple[str, str]]] = {}
        for quest in event.catalogue.quests.values():
            season = f"Season {quest.season}" if quest.season else "Other"
            seasons.setdefault(season, []).append((quest.id, quest.name))
        field = self.fields["quest"]
        assert isinstance(field, forms.ChoiceField)
        field.choices = [("", "Not set"), *seasons.items()]


class ScoringForm(ConflictCheckedForm):
    win = forms.IntegerField(label="Points for a win", min_value=1, max_value=MAX_TOURNAMENT_POINTS)
    draw = forms.IntegerField(
        label="Points for a draw", min_value=0, max_value=MAX_TOURNAMENT_POINTS
    )
    loss = forms.IntegerField(
        label="Points for a loss", min_value=0, max_value=MAX_TOURNAMENT_POINTS
    )
    bye_vp = forms.IntegerField(
        label="VP for a bye or forfeit",
        min_value=0,
        max_value=MAX_VP,
        help_text="It counts as a win by this many VP to 0.",
    )
    opponents_points = forms.BooleanField(
        label="Break ties by opponents’ points first", required=False
    )

    def clean(self) -> None:
        points = [self.cleaned_data.get(name) for name in ("win", "draw", "loss")]
        provided_points = [value for value in points if value is not None]
        if provided_points != sorted(provided_points, reverse=True):
            raise forms.ValidationError(
                "Points for a draw must be between the points for a loss and for a win."
            )


class ResultForm(DescriptiveForm):
    """A judge's result for a game: both players' VP, a forfeit or no result.

    The submit button may post `instead`, which overrides the VP: "first", "second" or "both" names
    who forfeits, and "clear" removes the result.
    """

    first_vp = forms.IntegerField(min_value=-MAX_VP, max_value=MAX_VP, required=False)
    second_vp = forms.IntegerField(min_value=-MAX_VP, max_value=MAX_VP, required=False)
    note = forms.CharField(label="Note for the log", max_length=MAX_NOTE, required=False)
    revision = forms.IntegerField(widget=forms.HiddenInput)
    instead = forms.ChoiceField(choices=[*Game.Forfeiter.choices, ("clear", "")], required=False)

    def __init__(self, game: Game, data: Any = None) -> None:
        initial = {name: getattr(game, name) for name in ("first_vp", "second_vp", "revision")}
        super().__init__(data, initial=initial)
        for name, entry in zip(("first_vp", "second_vp"), game.players, strict=True):
            self.fields[name].label = f"VP of {entry.player}"
            self.fields[name].required = not self.data.get("instead")

    def clean_note(self) -> str:
        return sanitize_line(self.cleaned_data["note"], MAX_NOTE)

    @property
    def outcome(self) -> GameOutcome:
        instead = self.cleaned_data["instead"]
        if instead:
            return GameOutcome() if instead == "clear" else GameOutcome(forfeiter=instead)
        return GameOutcome(self.cleaned_data["first_vp"], self.cleaned_data["second_vp"])


class ScoreForm(DescriptiveForm):
    """A player's score report. `vp` is the reporting player's."""

    vp = forms.IntegerField(label="Your VP", min_value=-MAX_VP, max_value=MAX_VP)
    vp_against = forms.IntegerField(label="Their VP", min_value=-MAX_VP, max_value=MAX_VP)
