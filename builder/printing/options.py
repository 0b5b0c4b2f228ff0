"""Print options: their values, their form, and the cookie that stores them. Sizes are in mm."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from urllib.parse import urlencode

from django import forms
from django.http import HttpRequest, HttpResponse, QueryDict
from django.utils.translation import gettext_lazy as _

CARD_SIZES = {"tarot": (70.0, 120.0), "poker": (63.5, 88.9)}
PAPER_SIZES = {"a4": (210.0, 297.0), "letter": (215.9, 279.4)}
BLEED_WIDTH = 3.0
POINTS_PER_MM = 72 / 25.4

# Each option's values and their labels, for pages, the API and commands. The first is the default.
PRINT_CHOICES = {
    "card": {"tarot": _("Tarot"), "poker": _("Poker")},
    "paper": {"a4": _("A4"), "letter": _("Letter")},
    "layout": {
        "fold": _("Fold-over"),
        "duplex": _("Duplex, long edge"),
        "duplex-short": _("Duplex, short edge"),
        "single": _("One side a page"),
    },
    "bleed": {"no": _("None"), "yes": _("3 mm, for a print shop")},
    "ink": {"colour": _("Colour"), "saving": _("Ink-saving")},
    "reminders": {"yes": _("With"), "no": _("Without")},
    "copies": {"each": _("A card each"), "shared": _("Share one card")},
}

OPTIONS_COOKIE_NAME = "print"
OPTIONS_COOKIE_MAX_AGE = 365 * 24 * 3600
OPTION_LABELS = {"card": _("Card size"), "copies": _("Identical models")}


@dataclass(frozen=True, kw_only=True)
class CardOptions:
    card: str = "tarot"
    paper: str = "a4"
    layout: str = "fold"
    ink: str = "colour"
    reminders: str = "yes"
    copies: str = "each"
    bleed: str = "no"

    @property
    def is_duplex(self) -> bool:
        return self.layout in ("duplex", "duplex-short")

    @property
    def bleed_width(self) -> float:
        return BLEED_WIDTH if self.bleed == "yes" else 0.0


DEFAULT_CARD_OPTIONS = CardOptions()


def get_card_options(request: HttpRequest) -> CardOptions:
    """Return the print options of `request`.

    Each option comes from the query string or posted form, or else the "print" cookie, or else its
    default. A value that is not in `PRINT_CHOICES` is ignored.
    """
    cookie = QueryDict(request.COOKIES.get(OPTIONS_COOKIE_NAME, "")[:200])
    sources = (cookie, request.GET, request.POST)
    return CardOptions(
        **{
            name: str(source[name])
            for source in sources
            for name, values in PRINT_CHOICES.items()
            if source.get(name) in values
        }
    )


def set_options_cookie(request: HttpRequest, response: HttpResponse) -> HttpResponse:
    """Return `response`, which saves the print options in a cookie if `request` gives any."""
    if PRINT_CHOICES.keys() & {*request.GET, *request.POST}:
        cookie_value = urlencode(asdict(get_card_options(request)))
        response.set_cookie(
            OPTIONS_COOKIE_NAME,
            cookie_value,
            OPTIONS_COOKIE_MAX_AGE,
            secure=request.is_secure(),
            httponly=True,
            samesite="Lax",
        )
    return response


def build_options_form(options: CardOptions, names: Iterable[str]) -> forms.Form:
    form = forms.Form(initial=asdict(options))
    for name in names:
        form.fields[name] = forms.ChoiceField(
            label=OPTION_LABELS.get(name),
            choices=list(PRINT_CHOICES[name].items()),
            widget=forms.RadioSelect,
        )
    return form


def get_query_integer(request: HttpRequest, name: str) -> int:
    """Return the query parameter `name` as an integer, or 0 unless it is 1 to 5 digits."""
    text = request.GET.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 6 else 0
