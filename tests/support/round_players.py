"""Publish a round, and act as its players on their My entry pages."""

import html
import re
from urllib.parse import parse_qsl, urlsplit

from django.test import Client
from django.urls import reverse
from django.utils import timezone

from builder.catalogue.cache import get_catalogue
from builder.events.rounds.models import Game, Round
from builder.lists.formats.code import read_code
from tests.support.tournament import get_hidden_fields


def create_published_round(event, *pairs, number=1, **fields):
    """Create a published round from `pairs`, and return its first game. A pair of one is a bye."""
    fields = {"published": timezone.now()} | fields
    round_ = Round.objects.create(event=event, number=number, **fields)
    games = [
        Game.objects.create(round=round_, table=table, first=pair[0], second=pair[1])
        if len(pair) == 2
        else Game.objects.create(round=round_, first=pair[0], result="bye")
        for table, pair in enumerate(pairs, 1)
    ]
    return games[0]


def get_entry_page(entry, query=""):
    return Client().get(entry.private_path + query)


def get_entry_stage(entry):
    match = re.search(r'data-stage="([a-z-]+)"', get_entry_page(entry).text)
    return match and match[1]


def get_entry_digest(entry):
    return Client().get(reverse("rounds:player_stamp", args=[entry.receipt])).json()["stamp"]


def post_player_action(entry, name, game, fields=None):
    """Post to the route `rounds:player_<name>`, and return the response after redirects."""
    url = reverse(f"rounds:player_{name}", args=[entry.receipt])
    return Client().post(url, {"game": game.pk} | (fields or {}), follow=True)


def post_deployment(entry, game, fields=None):
    digest = get_hidden_fields(get_entry_page(entry)).get("stamp", "")
    return post_player_action(entry, "deploy", game, {"stamp": digest} | (fields or {}))


def parse_play_link(response):
    """Return the query parameters of the page's Play link, with the party codes parsed."""
    url = re.search(rf'href="({reverse("play:start")}\?[^"]*)"', response.text)[1]
    fields = dict(parse_qsl(urlsplit(html.unescape(url)).query))
    codes = {name: fields[name] for name in ("party", "opponent") if name in fields}
    return fields | {name: read_code(code, get_catalogue) for name, code in codes.items()}
