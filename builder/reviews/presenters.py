"""The data of `templates/reviews/_review.html`: a list's original beside the party as read."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from django.http import HttpRequest

from builder.catalogue.cache import get_catalogue
from builder.lists.exceptions import ParseError
from builder.lists.presenters import get_faction_label
from builder.lists.types import ParseNote
from builder.reviews.prompts import Option, Prompt, list_addable_profiles, resolve_prompts
from builder.reviews.types import ListReview
from rules.catalogue import get_party_faction
from rules.constraints import PartyConstraints

MAX_VISIBLE_LINES = 1000
# The questions of a party in these formats refer to the lines of an earlier source.
_ENCODED_FORMATS = ("json", "code", "link")


@dataclass(frozen=True)
class OriginalLine:
    number: int
    text: str
    notes: list[ParseNote]
    prompts: list[Prompt]


class ReviewPresenter:
    """`review` under `constraints`, with the answers that `request` posts or else the likeliest.

    The form posts `hidden_fields`, which identify the review, with its answers. It posts them to
    `form_url` with the query parameter `update` to be shown again, or with `corrected_text` to
    have that parsed. `text_error` says why the posted `corrected_text` was rejected.
    """

    def __init__(
        self,
        request: HttpRequest,
        review: ListReview,
        constraints: PartyConstraints,
        form_url: str,
        hidden_fields: Mapping[str, object],
        *,
        text_error: ParseError | None = None,
    ) -> None:
        self.review, self.hidden_fields = review, hidden_fields
        self.update_url = f"{form_url}?update=1"
        self.catalogue = get_catalogue(constraints.edition or review.party.edition)
        self.resolution = resolve_prompts(
            review.party, self.catalogue, constraints, request.POST, use_defaults=True
        )
        self.party, self.prompts = self.resolution.keyed_party, self.resolution.prompts
        self.verdict = constraints.validate_party(self.party, self.catalogue)
        self.faction = get_party_faction(self.party, self.catalogue)
        self.faction_label = get_faction_label(self.party, self.catalogue)
        self.text_error = text_error
        self.editable_text = request.POST["corrected_text"] if text_error else review.text
        # htmx keeps the images that the page already has.
        self.is_partial = "HX-Request" in request.headers

    @property
    def has_guesses(self) -> bool:
        """Whether `verdict` depends on answers that nobody has confirmed yet."""
        return any(prompt.is_ambiguity or prompt.default for prompt in self.prompts)

    @property
    def correction_url(self) -> str:
        """Where to post an added or removed model. Empty if there is no original to match."""
        return self.update_url if self.review.has_original else ""

    @property
    def needs_confirming(self) -> bool:
        return bool(self.prompts or self.resolution.corrections)

    @property
    def addable_profiles(self) -> tuple[Option, ...]:
        return list_addable_profiles(self.catalogue)

    @cached_property
    def lines(self) -> list[OriginalLine]:
        """The lines of the parsed text, without repeated blank ones. Empty if images are shown."""
        texts = self._line_texts
        return [
            OriginalLine(number, text, self._list_line_notes(number), self._list_prompts(number))
            for number, text in enumerate(texts, 1)
            if text.strip() or (1 < number < len(texts) and texts[number - 2].strip())
        ]

    @property
    def general_prompts(self) -> list[Prompt]:
        """The prompts that are not shown under one of `lines`."""
        return self._list_prompts(None)

    @property
    def general_notes(self) -> list[ParseNote]:
        """The notes that are not shown under one of `lines`."""
        line_count = len(self._line_texts)
        return [note for note in self._notes if not note.line or note.line > line_count]

    @cached_property
    def _line_texts(self) -> list[str]:
        if self.review.images or not self.review.text:
            return []
        return self.review.text.split("\n")[:MAX_VISIBLE_LINES]

    @cached_property
    def _notes(self) -> list[ParseNote]:
        """The parser's notes, except those of the kinds that a prompt replaces."""
        notes = self.review.parse_result.notes
        return [note for note in notes if note.kind not in ("missing", "unknown")]

    def _list_line_notes(self, number: int) -> list[ParseNote]:
        return [note for note in self._notes if note.line == number]

    def _list_prompts(self, number: int | None) -> list[Prompt]:
        return [prompt for prompt, line_number in self._prompt_lines if line_number == number]

    @cached_property
    def _prompt_lines(self) -> list[tuple[Prompt, int | None]]:
        return [(prompt, self._find_line_number(prompt)) for prompt in self.prompts]

    def _find_line_number(self, prompt: Prompt) -> int | None:
        """Return the number of the visible line that `prompt` is about, or None."""
        if self.review.parse_result.format in _ENCODED_FORMATS:
            return None
        texts = dict(enumerate(self._line_texts, 1))
        if prompt.line:
            return prompt.line if texts.get(prompt.line, "").strip() else None
        # An unknown name has no line of its own, but the parser's note about it has.
        notes = self.review.parse_result.notes
        numbers = (note.line for note in notes if note.kind == "unknown" and note.line)
        return next((n for n in numbers if prompt.quote and prompt.quote in texts.get(n, "")), None)
