"""`eldfall cards`."""

from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from builder.browse.views.printing import MAX_BLANK_COUNT
from builder.catalogue.cache import get_catalogue
from builder.commands.base import PdfCommand
from builder.printing.cards.decks import (
    build_blank_card,
    build_profile_deck,
    list_faction_profile_ids,
)
from builder.printing.cards.rendering import render_deck_pdf, render_party_cards_pdf
from builder.printing.options import PRINT_CHOICES, CardOptions


class Command(PdfCommand):
    help = "Print the cards of a party, a faction or one profile, or blanks."

    def add_arguments(self, parser: ArgumentParser) -> None:
        source_group = parser.add_mutually_exclusive_group(required=True)
        source_group.add_argument(
            "file", nargs="?", metavar="FILE", help="a list; - is standard input"
        )
        source_group.add_argument(
            "--faction", metavar="ID", help="every profile with it on its banner"
        )
        source_group.add_argument("--profile", metavar="ID")
        source_group.add_argument("--blanks", type=int, metavar="N")
        parser.add_argument("--edition", metavar="ID", help="for --faction, --profile and --blanks")
        self.add_print_options(parser, *PRINT_CHOICES)

    def render_pdf(self, options: dict[str, Any]) -> bytes:
        card_options = CardOptions(**{name: options[name] for name in PRINT_CHOICES})
        if options["file"] is not None:
            return render_party_cards_pdf(*self.load_party(options["file"]), card_options)
        catalogue = get_catalogue(options["edition"])
        faction, profile, blank_count = options["faction"], options["profile"], options["blanks"]
        if blank_count is not None:
            if not 1 <= blank_count <= MAX_BLANK_COUNT:
                raise CommandError(f"--blanks must be from 1 to {MAX_BLANK_COUNT}.", returncode=2)
            return render_deck_pdf(
                [build_blank_card(catalogue)] * blank_count, card_options, "Blank cards"
            )
        if profile is not None:
            if profile not in catalogue.profiles:
                message = f"Edition {catalogue.edition.id} has no profile “{profile}”."
                raise CommandError(message, returncode=2)
            title, profiles = catalogue.get_profile_name(profile), [profile]
        else:
            title, profiles = (
                catalogue.get_faction_name(faction),
                list_faction_profile_ids(faction, catalogue),
            )
            if not profiles:
                known_ids = ", ".join(catalogue.factions)
                message = f"No profile has the faction “{faction}”. The factions are: {known_ids}."
                raise CommandError(message, returncode=2)
        return render_deck_pdf(
            build_profile_deck(profiles, catalogue, card_options), card_options, title
        )
