"""Parse the share codes of Oni Quest Advisor, such as `afwh:2s:0_c-5_1d-i`, also within a link.

Colons separate a stamp, a head (the faction, then "s" for a party or "r" for a roster), the models
and a roster's pool. "_" separates entries. A model is a token, "*" if it is mounted, and "-token"
or "-token=choice" for each upgrade. An entry of the pool is "token.count". The stamp identifies the
tables that the tokens index, so a code with another stamp cannot be read. No Leader is stored.
"""

import json
import re
from functools import cache
from importlib.resources import files
from typing import Any
from urllib.parse import unquote

from django.utils.translation import gettext_lazy as _

from builder.lists.escaping import make_excerpt
from builder.lists.exceptions import ParseError
from builder.lists.messages import make_message
from builder.lists.parsed_party import ParsedEntry, ParsedParty
from rules import Catalogue
from rules.mustering.draft import ARMOR_CHOICE

_CODE = re.compile(r"(?<![a-z0-9])(?:afwh:|[a-z][a-z0-9]{3}:[0-9][srt]:)[a-z0-9:_*=,.-]*+")
_TOKEN = "[a-z0-9]{1,4}"
_PARTY_SIZE, _ROSTER_SIZE = 85, 125


@cache
def _load_tables() -> dict[str, Any]:
    path = files(__package__).joinpath("oni_quest_advisor.json")
    return dict(json.loads(path.read_text(encoding="utf-8")))


def find_advisor_codes(text: str) -> list[str]:
    """Return the distinct codes in `text`, which may be percent-encoded or escaped for a chat."""
    codes = _CODE.findall(unquote(text).lower().replace("\\", ""))
    return list(dict.fromkeys(code.rstrip(".,") for code in codes))


def strip_advisor_codes(line: str) -> str:
    if not find_advisor_codes(line):
        return line
    words = line.replace("/chiyo army", "").split()  # the command for its Discord bot
    return " ".join(word for word in words if not find_advisor_codes(word))


def parse_advisor_code(code: str, catalogue: Catalogue) -> ParsedParty:
    stamp, head, *sections = code.split(":")
    if stamp != _load_tables()["stamp"]:
        raise ParseError(
            _(
                "This code is from another version of Oni Quest Advisor (“%(stamp)s”), whose "
                "models may be numbered differently. Ask for the list as text or a screenshot."
            ),
            code="advisor-version",
            stamp=stamp,
        )
    is_roster = head.endswith(("r", "t"))  # Older codes have "t".
    if not (is_roster or head.endswith("s")) or not 1 <= len(sections) <= 1 + is_roster:
        raise _make_broken_code_error(code)
    parsed_party = ParsedParty(
        catalogue,
        faction=_look_up_token("factions", head[:-1]),
        kind="roster" if is_roster else "party",
        size=_ROSTER_SIZE if is_roster else _PARTY_SIZE,
        is_recognised=True,
    )
    models, pool = sections[0], "".join(sections[1:])
    for model in models.split("_"):
        _add_model(model, parsed_party)
    for pick in pool.split("_") if pool else ():
        match = re.fullmatch(rf"({_TOKEN})\.({_TOKEN})", pick)
        if not match or not (count := int(match[2], 36)):
            raise _make_broken_code_error(pick)
        entry = ParsedEntry(_look_up_token("upgrades", match[1]), count=count)
        parsed_party.add_upgrade(entry, None)
    return parsed_party


def _add_model(text: str, parsed_party: ParsedParty) -> None:
    profile_token, *upgrade_texts = text.split("-")
    profile = _look_up_token("profiles", profile_token.removesuffix("*"))
    model = parsed_party.add_model(ParsedEntry(profile))
    if profile_token.endswith("*"):
        if mount := _load_tables()["mounts"].get(profile):
            model.mount = ParsedEntry(mount)
        else:
            name = parsed_party.catalogue.get_profile_name(profile)
            parsed_party.add_note("skipped", make_message("skipped-mount-mark", name=name), None)
    for upgrade_text in upgrade_texts:
        parsed_party.add_upgrade(_parse_upgrade(upgrade_text), model)


def _parse_upgrade(text: str) -> ParsedEntry:
    token, equals_sign, value = text.partition("=")
    upgrade = _look_up_token("upgrades", token)
    match _load_tables()["choice_types"].get(upgrade), value.split(",") if equals_sign else []:
        case None, []:
            choices = []
        case "spellcraft", [spellcraft]:
            choices = [_look_up_token("spellcrafts", spellcraft)]
        case "new-element", [new]:
            choices = [_look_up_token("new_elements", new)]
        case "swap-element", [new, old]:
            choices = [_look_up_token("old_elements", old), _look_up_token("new_elements", new)]
        case "inscription", ["1"]:
            choices = [ARMOR_CHOICE]
        case "inscription", ["0", item]:
            choices = [_look_up_token("items", item)]
        case _:
            raise _make_broken_code_error(text)
    return ParsedEntry(upgrade, choices=choices)


def _look_up_token(table_name: str, token: str) -> str:
    ids: list[str] = _load_tables()[table_name]
    if not re.fullmatch(_TOKEN, token) or int(token, 36) >= len(ids):
        raise _make_broken_code_error(token)
    return ids[int(token, 36)]


def _make_broken_code_error(part: str) -> ParseError:
    return ParseError(
        _(
            "This Oni Quest Advisor code is broken at “%(part)s”. Ask for its link, since chat "
            "programs drop “*” and “_” from a code."
        ),
        code="advisor-code-broken",
        part=make_excerpt(part),
    )
