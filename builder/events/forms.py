"""Forms for event settings, list submission, staff actions and table plans."""

import re
import secrets
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from functools import cache
from itertools import groupby
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.core.exceptions import NON_FIELD_ERRORS
from django.forms.utils import from_current_timezone
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from builder.accounts.models import User
from builder.catalogue.cache import get_catalogue
from builder.catalogue.selectors import list_edition_choices, list_field_cards
from builder.events.conflicts import ConflictCheckedForm
from builder.events.models.entry import MAX_REASON_LENGTH, Version
from builder.events.names import parse_player_names, sanitize_line, sanitize_text
from builder.events.selectors import get_plan_editions, list_table_cards
from builder.events.services.submissions import MAX_ENTRIES
from builder.form_errors import DescriptiveForm
from builder.lists.exceptions import ParseError
from builder.lists.limits import MAX_FILE_BYTES, MAX_NAME, MAX_SIZE
from builder.lists.tasks import read_posted_document
from builder.lists.types import ParseResult
from builder.reviews.services import create_review, load_review
from builder.reviews.types import ListReview
from rules.constraints import PartyConstraints

MAX_ROUNDS = 12
MAX_DESCRIPTION_LENGTH = 2000
VALID_YEARS = range(2000, 2200)

DETAIL_FIELDS = ("venue", "start_time", "description", "contact", "player_cap")

TABLE_PLAN_VERSION = 1
MAX_TABLES = 256
MAX_CARDS_PER_TABLE = 6
_TABLE_RANGE = re.compile(r"([0-9]{1,4})(?:-([0-9]{1,4}))?")


class SingleLineField(forms.CharField):
    """A text field whose value is cleaned to a single line that a page, PDF or workbook can hold.

    Control characters and line breaks are not rejected: they are replaced or removed, and runs of
    whitespace are collapsed.
    """

    def __init__(self, *, max_length: int = MAX_NAME, **options: Any) -> None:
        super().__init__(max_length=max_length, **options)

    def to_python(self, value: Any) -> str:
        text = super().to_python(value) or ""
        return sanitize_line(text, len(text))


@cache
def _get_time_zone_choices() -> list[tuple[str, str]]:
    names = sorted(name for name in available_timezones() if "/" in name and name[:4] != "Etc/")
    return [(name, name.replace("_", " ")) for name in ("UTC", *names)]


class EventForm(ConflictCheckedForm):
    name = SingleLineField()
    date = forms.DateField(widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"))
    rounds = forms.IntegerField(min_value=1, max_value=MAX_ROUNDS, initial=3)
    deadline = forms.DateTimeField(
        label="List deadline",
        widget=forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M"),
    )
    time_zone = forms.ChoiceField(choices=_get_time_zone_choices, initial="UTC")
    venue = SingleLineField(required=False)
    start_time = forms.TimeField(required=False, widget=forms.TimeInput({"type": "time"}, "%H:%M"))
    description = forms.CharField(
        required=False, max_length=MAX_DESCRIPTION_LENGTH, widget=forms.Textarea({"rows": 4})
    )
    contact = SingleLineField(required=False, help_text="Anyone with the invitation sees it.")
    player_cap = forms.IntegerField(
        required=False,
        min_value=1,
        max_value=MAX_ENTRIES,
        help_text="Extra players join a waiting list. Lowering the cap removes nobody.",
    )
    edition = forms.ChoiceField()
    play = forms.ChoiceField(label="Format of play", widget=forms.RadioSelect)
    kind = forms.ChoiceField(
        label="Players hand in",
        choices=[("party", "One fixed party"), ("roster", "A roster, and a party each round")],
        initial="party",
        widget=forms.RadioSelect,
    )
    party_size = forms.IntegerField(min_value=1, max_value=MAX_SIZE)
    roster_size = forms.IntegerField(min_value=1, max_value=MAX_SIZE, required=False)
    banned = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
    blind = forms.BooleanField(
        label="I am playing too: show me only verdicts until the reveal",
        required=False,
        help_text="Players are told so, also if you change it later. Judges still see the lists.",
    )

    def __init__(
        self,
        data: Any = None,
        *,
        initial: dict[str, Any],
        locked_fields: tuple[str, ...] = (),
        min_rounds: int = 1,
        stored_values: Mapping[str, Any] | None = None,
    ) -> None:
        self.stored_values = stored_values or {}
        editions = dict(
            list_edition_choices(self.stored_values.get("edition"), initial.get("edition"))
        )
        requested_edition = (
            data.get("edition")
            if data and "edition" not in locked_fields
            else initial.get("edition")
        )
        self.catalogue = get_catalogue(requested_edition if requested_edition in editions else None)
        edition = self.catalogue.edition
        defaults = {
            "play": edition.plays[0],
            "party_size": edition.party_size,
            "roster_size": edition.roster_size,
        }
        super().__init__(data, initial=defaults | initial | {"edition": edition.id})
        self.min_rounds = min_rounds
        choices: dict[str, Any] = {
            "edition": list(editions.items()),
            "play": [(play, play.title()) for play in edition.plays],
            "banned": self._get_ban_choices(),
        }
        for name, options in choices.items():
            field = self.fields[name]
            assert isinstance(field, forms.ChoiceField)
            field.choices = options
        self.fields["banned"].error_messages["invalid_choice"] = (
            "This edition has no “%(value)s” to ban. Check the bans and save again."
        )
        for name in locked_fields:
            self.fields[name].disabled = True

    def _get_ban_choices(self) -> list[tuple[str, list[tuple[str, str]]]]:
        profiles = [
            profile for profile in self.catalogue.profiles.values() if profile.kind != "summon"
        ]
        groups = {
            "Profiles": [(profile.id, profile.name) for profile in profiles],
            "Upgrades": [
                (upgrade.id, upgrade.name) for upgrade in self.catalogue.upgrades.values()
            ],
        }
        return [
            (name, sorted(ids, key=lambda pair: pair[1])) for name, ids in groups.items() if ids
        ]

    @property
    def has_details(self) -> bool:
        return any(self[name].value() for name in DETAIL_FIELDS)

    def clean_description(self) -> str:
        return sanitize_text("\n".join(self.cleaned_data["description"].splitlines()))

    def clean_rounds(self) -> int:
        rounds: int = self.cleaned_data["rounds"]
        if rounds < self.min_rounds:
            raise forms.ValidationError(
                _(
                    "Rounds must be at least %(limit)s, not %(value)s: "
                    "round %(limit)s is in use already."
                ),
                params={"limit": self.min_rounds, "value": rounds},
            )
        return rounds

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        for name in ("date", "deadline"):
            if name in data and data[name].year not in VALID_YEARS:
                self.add_error(
                    name,
                    _("The year must be from %(first)s to %(last)s, not %(year)s.")
                    % {"first": VALID_YEARS[0], "last": VALID_YEARS[-1], "year": data[name].year},
                )
        if "deadline" in data and "time_zone" in data:
            self._apply_deadline_time_zone(data["deadline"].replace(tzinfo=None), data["time_zone"])
        data["roster_size"] = data.get("roster_size") or self.catalogue.edition.roster_size
        data["banned"] = sorted(set(data.get("banned", ())))
        if data.get("kind") == "roster" and data["roster_size"] < data.get("party_size", 0):
            self.add_error(
                "roster_size",
                _(
                    "Roster size must be at least the party size, "
                    "%(party_size)s, not %(roster_size)s."
                )
                % data,
            )
        return data

    def _apply_deadline_time_zone(self, naive_deadline: datetime, zone_name: str) -> None:
        try:
            with timezone.override(zone_name):
                self.cleaned_data["deadline"] = from_current_timezone(naive_deadline)
        except forms.ValidationError:
            self.add_error(
                "deadline",
                f"The clocks change then in {zone_name}, so {naive_deadline:%H:%M} comes twice "
                "or not at all. Pick another time.",
            )


def generate_nonce() -> str:
    return secrets.token_hex(12)


class ListInputForm(DescriptiveForm):
    """A pasted or uploaded list in any format, parsed into `cleaned_data["review"]`.

    A file takes precedence over text. In a valid form, the review is None only if no list was given
    and `is_list_required` is False.
    """

    text = forms.CharField(required=False, strip=False)
    file = forms.FileField(required=False, allow_empty_file=True)
    nonce = SingleLineField(required=False, initial=generate_nonce, widget=forms.HiddenInput)
    is_list_required = True

    def __init__(self, *args: Any, constraints: PartyConstraints, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.constraints = constraints

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        data["review"], data["nonce"] = None, data.get("nonce") or generate_nonce()
        try:
            data["review"] = self._create_review()
        except ParseError as error:
            raise forms.ValidationError(str(error)) from None
        if data["review"] is None and self.is_list_required and not self.errors:
            raise forms.ValidationError(_("Paste a list, or choose a file."))
        return data

    def _create_review(self) -> ListReview | None:
        file, text = self.cleaned_data.get("file"), self.cleaned_data.get("text", "")
        content = file.read(MAX_FILE_BYTES + 1) if file else text
        return create_review(content, self.constraints) if file or text.strip() else None

    @property
    def list_error(self) -> str:
        """The errors that `reviews/_list_input.html` shows."""
        names = (NON_FIELD_ERRORS, "text", "file")
        return " ".join(str(error) for name in names for error in self.errors.get(name, ()))


class WalkInForm(ListInputForm):
    player = SingleLineField(label="Player’s name")
    is_list_required = False


class ReplacementForm(ListInputForm):
    """A list that staff enter. If it would replace another, they post its `stored_review` again."""

    replaces = forms.IntegerField(required=False)
    stored_review = forms.CharField(required=False)

    def _create_review(self) -> ListReview | None:
        key = self.cleaned_data.get("stored_review")
        return load_review(key) if key else super()._create_review()


class PreviewedListForm(DescriptiveForm):
    """The list that a player is confirming, as `cleaned_data["review"]`.

    That is the stored review whose key is `review_key`. Without one, or once it has been deleted,
    it is the party in `document`, with no original.
    """

    document = forms.CharField()
    review_key = forms.CharField(required=False)
    nonce = SingleLineField(required=False)

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        data["nonce"] = data.get("nonce") or generate_nonce()
        with suppress(ParseError):
            return data | {"review": load_review(data.get("review_key", ""))}
        if "document" in data:
            try:
                party = read_posted_document(data["document"], get_catalogue)
            except ParseError as error:
                raise forms.ValidationError(str(error)) from None
            data["review"] = ListReview(ParseResult(party, "json"))
        return data


class QueuedUploadForm(DescriptiveForm):
    player = SingleLineField(
        label=_("Whose list is it?"),
        widget=forms.TextInput({"list": "player-names", "autocomplete": "off"}),
        error_messages={"required": _("Give the player’s name.")},
    )
    entry = SingleLineField(required=False)


class PlayerNameForm(DescriptiveForm):
    player = SingleLineField(label="Your name", widget=forms.TextInput({"autocomplete": "name"}))


class EventSignUpForm(PlayerNameForm):
    nonce = SingleLineField(required=False, initial=generate_nonce, widget=forms.HiddenInput)


class ExpectedPlayersForm(ConflictCheckedForm):
    expected = forms.CharField(
        label="Expected players",
        required=False,
        max_length=200_000,
        help_text="One name per line. Case, accents and the order of words do not matter. "
        "A name given twice is two players.",
        widget=forms.Textarea({"rows": 14}),
    )

    def clean_expected(self) -> str:
        names = parse_player_names(self.cleaned_data["expected"])
        if len(names) > MAX_ENTRIES:
            raise forms.ValidationError(
                f"That is {len(names):,} names; the limit is {MAX_ENTRIES:,}."
            )
        return "\n".join(names)


class RulingForm(DescriptiveForm):
    number = forms.IntegerField(min_value=1, max_value=10**9)
    ruling = forms.ChoiceField(choices=Version.Ruling.choices)
    reason = SingleLineField(required=False, max_length=MAX_REASON_LENGTH)


class VersionNumberForm(DescriptiveForm):
    number = forms.IntegerField(min_value=1, max_value=10**9)


class RenameEntryForm(DescriptiveForm):
    player = SingleLineField(label="Player’s name", label_suffix="")


class AddJudgeForm(DescriptiveForm):
    judge = SingleLineField(
        label="Add a judge",
        help_text="The name of their account on this site.",
        error_messages={"required": _("Enter the judge’s username.")},
    )

    def clean_judge(self) -> User:
        name = self.cleaned_data["judge"]
        with suppress(User.DoesNotExist):
            user = User.objects.get_by_natural_key(name)
            if user.is_active:
                return user
        raise forms.ValidationError(f"No account is named “{name}”. They must sign up first.")


def _parse_table_numbers(text: str, table_count: int) -> list[int]:
    """Parse `text`, such as "1-4, 7" or "all", into sorted, distinct table numbers.

    Raise ValidationError if a part is malformed or outside 1 to `table_count`.
    """
    if text.strip().casefold() == "all":
        return list(range(1, table_count + 1))
    tables: set[int] = set()
    for part in filter(None, re.split(r"[,;\s]+", re.sub(r"\s*([-–—]|\bto\b)\s*", "-", text))):
        match = _TABLE_RANGE.fullmatch(part)
        if match is None:
            raise forms.ValidationError(
                f"“{part[:20]}” is not a table number. Write tables as 1-4, 7 or all."
            )
        first, last = sorted((int(match[1]), int(match[2] or match[1])))
        if first < 1 or last > table_count:
            raise forms.ValidationError(f"“{part}” is outside tables 1 to {table_count}.")
        tables.update(range(first, last + 1))
    return sorted(tables)


def _format_table_numbers(tables: list[int], table_count: int) -> str:
    if len(tables) == table_count:
        return "all"
    # Consecutive numbers have the same difference from their index.
    groups = groupby(enumerate(tables), lambda pair: pair[1] - pair[0])
    runs = ([number for _, number in group] for _, group in groups)
    return ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


class TablePlanForm(ConflictCheckedForm):
    """Assign field cards (rule references) to the numbered tables where games are played.

    Each card has a text field of table numbers, such as "1-4, 7". After validation, `plan` holds
    the value for `Event.tables`: the schema `version`, the table `count`, the `seed` for the dice
    that some cards roll at set-up (random if left blank), and `cards`, which maps "<edition
    id>/<card id>" to a list of table numbers.
    """

    count = forms.IntegerField(label="Tables", min_value=1, max_value=MAX_TABLES)
    seed = forms.RegexField(
        r"\A[A-Za-z0-9-]+\Z",
        max_length=40,
        required=False,
        strip=True,
        help_text="The same seed gives the same dice. Clear it to roll anew for the next round.",
        error_messages={"invalid": "Seed can have only letters, digits and hyphens."},
    )

    def __init__(self, data: Mapping[str, Any] | None, plan: Mapping[str, Any]) -> None:
        table_count = plan.get("count", 4)
        super().__init__(data, initial={"count": table_count, "seed": plan.get("seed", "")})
        self.available_cards = list_field_cards(get_plan_editions(plan))
        cards_by_table = {
            number: [card_option.card for card_option in list_table_cards(plan, number)]
            for number in range(1, table_count + 1)
        }
        for card_option in self.available_cards:
            tables = [
                number for number, cards in cards_by_table.items() if card_option.card in cards
            ]
            self.fields[card_option.key] = forms.CharField(
                label=card_option.card.name,
                help_text=card_option.card.summary[:200],
                required=False,
                max_length=2000,
                initial=_format_table_numbers(tables, table_count),
            )

    def get_card_fields(self) -> list[dict[str, Any]]:
        return [
            {"edition": card_option.edition, "field": self[card_option.key]}
            for card_option in self.available_cards
        ]

    def clean(self) -> None:
        table_count, cards = self.cleaned_data.get("count", MAX_TABLES), {}
        for card_option in self.available_cards:
            try:
                if tables := _parse_table_numbers(
                    self.cleaned_data.get(card_option.key, ""), table_count
                ):
                    cards[card_option.key] = tables
            except forms.ValidationError as error:
                self.add_error(card_option.key, error)
        for table in range(1, table_count + 1):
            card_count = sum(table in tables for tables in cards.values())
            if card_count > MAX_CARDS_PER_TABLE:
                raise forms.ValidationError(
                    f"Table {table} has {card_count} cards; the limit is {MAX_CARDS_PER_TABLE}."
                )
        seed = self.cleaned_data.get("seed") or secrets.token_hex(4)
        self.plan = {
            "version": TABLE_PLAN_VERSION,
            "count": table_count,
            "seed": seed,
            "cards": cards,
        }
