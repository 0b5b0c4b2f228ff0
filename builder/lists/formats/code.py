"""Encode a party as a short alphanumeric code, and parse codes and share links.

docs/formats.md specifies the layout. The code is base 62, because chat programs neither treat
letters and digits as markup nor trim them from a link. A link is decoded or looked up, never
fetched.

Never edit `ZLIB_DICTIONARY`, even for a new edition: every printed QR code is decompressed with
exactly these bytes. An id that it lacks only compresses less well.
"""

import json
import math
import re
import string
import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext_lazy

from builder.lists.exceptions import InputTooLargeError, ParseError
from builder.lists.formats.document import GetCatalogue, read_document, write_document
from builder.lists.limits import MAX_BYTES, MAX_LINK
from builder.lists.types import ParseResult
from rules import Party, Question
from rules.party import strip_private

# Frozen input of `ZLIB_DICTIONARY`: any edit breaks every existing code.
_DICTIONARY_FACTIONS = """
coalition-of-thenion empire-of-soga goblin-wartribes helian-league neutral oni-clans sand-kingdoms
"""
_DICTIONARY_IDS = """
armamancy art-of-conjuration art-of-enchanting art-of-sorcery cryomancy electromancy
everlasting-rain-invocations hieromancy invocation kitsune-no-mai necromancy other-spells
purification-rites rooting-embrace shamanism succubi-magic wellspring wizardry air armor earth
elder fire water additional-protection adept-shaper arcane-tome bujutsu-expertise camaraderie
casting-amplifier climbing-expertise companion-of-hairon concealed-approach conjured-retinue
devotion-anras devotion-paimon devotion-tiamat elemental-lineage expedition-leader
expeditionary-tactics-double-time expeditionary-tactics-surge-order fangs-of-tiamat first-aid
flying-carpet gift-of-longevity glyphscribe-hyperias-providence glyphscribe-reduce-weight
imported-casting-amplifier imported-crossbow journeyman-adventurer kassen-buki-daikyuu-tsukai
kassen-buki-kanabou-tsukai kassen-buki-nagamaki-tsukai kassen-buki-yari-tsukai
king-of-the-battlefield kyujutsu-expertise lucky-charm mana-catalyst muffled-movement
personal-guard poisoned-weapons pouch raid-leader seasoned-combatant smokescreen
tactical-expertise traveling-duelist utility-tool academy-expeditioner amazon-gladiatrix anari
bladebrethren-elite blue-rasetsu blue-yaksha bonewalker bushi-attendant chanra chiyohime
citadel-guard clan-champion djinnborn-marzban eonian-runner expeditionary-hierophant
faris-outrider flameshaper flameweaver-errant flameweaver-noble forgotten-hero goblin-brawlers
goblin-shaman goblin-skirmishers goblin-warchief great-guard guildsworn-knight helrin-expatriate
hired-blade kitsune-spellmaiden kogetsu lupus-rex musha-blademaster musha-bowmaster nara
night-temple-priestess nightshade oni-marauder oni-pariah onitaoshi paladin-of-the-order
rangers-guild-hunter red-rasetsu red-yaksha renegade-rasetsu scholar-of-the-true-word seigen
shieldbearer slayer-dragoon spelldancer-aeroturge spelldancer-voidcaster taskmage-explorer tharos
thenrin-swashbuckler tomoe troll-prowler vengeful-spirit vizier-of-conjurations
"""

ZLIB_DICTIONARY = (
    '],"guildsworn","roster",125,60,null,"",0,[],'
    + "".join(f'["2026-08","{faction}",85,[["' for faction in _DICTIONARY_FACTIONS.split())
    + "".join(f'{word}"],["' for word in _DICTIONARY_IDS.split())
    + '",1],["",1,[["",0,[[""]]],[""]],[],"'
).encode()

CODE_PREFIX = "EF1"

# Each object is an array of its fields in this order, without trailing default values. Its other
# keys (`quests`, `questions`, `tag` and `x-` keys) follow as one object.
_PARTY_FIELDS: dict[str, Any] = {
    "edition": None,
    "faction": None,
    "size": None,
    "models": [],
    "pool": [],
    "name": "",
    "player": "",
    "play": "rivalry",
    "kind": "party",
    "notes": "",
}
_MODEL_FIELDS: dict[str, Any] = {
    "profile": None,
    "leader": 0,
    "upgrades": [],
    "mount": None,
    "choices": [],
    "nickname": "",
}
_PURCHASE_FIELDS: dict[str, Any] = {"upgrade": None, "choices": []}
_NESTED_FIELDS = {"models": _MODEL_FIELDS, "upgrades": _PURCHASE_FIELDS, "pool": _PURCHASE_FIELDS}

_BASE62_DIGITS = string.digits + string.ascii_uppercase + string.ascii_lowercase
# Encoding in blocks keeps the time linear in the length. 32 bytes just fit in 43 digits.
_BLOCK_BYTES, _BLOCK_DIGITS = 32, 43

# A code of 2,000 characters can unpack to 300,000 values, and each takes time to read.
MAX_CODE_VALUES = 10_000
_MAX_VALUES_PER_CHARACTER = 10
_JSON_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?')

ResolveLink = Callable[[str], Party | None]
# Redirectors wrap a link in another, with its slashes escaped.
_LINK_PATTERN = re.compile(
    r"(?:/|%2[fF])l(?:/|%2[fF])(?P<linked>E[A-Za-z0-9]*)"
    r"|/s/(?P<token>[A-Za-z0-9]{1,200})"
    r"|(?<![A-Za-z0-9])(?P<code>EF[1-9][A-Za-z0-9]{4,})"
)


def write_code(party: Party) -> str:
    compressor = zlib.compressobj(9, wbits=-15, zdict=ZLIB_DICTIONARY)
    compressed = compressor.compress(_build_payload(party)) + compressor.flush()
    return CODE_PREFIX + encode_base62(_compute_crc(compressed) + compressed)


def _build_payload(party: Party) -> bytes:
    document = write_document(party)
    del document["format"], document["version"]
    return json.dumps(
        _encode_fields(document, _PARTY_FIELDS), ensure_ascii=False, separators=(",", ":")
    ).encode()


def build_code_path(party: Party, max_length: int = MAX_LINK) -> str:
    """Return "/l/<code>", the URL path of a page that shows `party`.

    The code omits the player's private data, such as `party.notes` (see `strip_private`). If the
    path would be longer than `max_length` characters or exceed `MAX_CODE_VALUES`, the party's open
    questions are encoded without their message codes, and then without their offered answers. The
    result may still exceed `max_length`.
    """
    party = strip_private(party)
    code = write_code(party)
    for shorten_question in (_strip_message_codes, _strip_answers) if party.questions else ():
        is_too_long = len(code) + len("/l/") > max_length
        if is_too_long or count_json_values(_build_payload(party)) > MAX_CODE_VALUES:
            party = replace(party, questions=tuple(map(shorten_question, party.questions)))
            code = write_code(party)
    return f"/l/{code}"


def _strip_message_codes(question: Question) -> Question:
    answers = tuple(replace(answer, content=answer.label) for answer in question.answers)
    return replace(question, content=question.message, answers=answers)


def _strip_answers(question: Question) -> Question:
    return replace(question, answers=())


def read_code(code: str, get_catalogue: GetCatalogue, max_values: int = MAX_CODE_VALUES) -> Party:
    """Return the party that is compressed in `code`.

    Raise `ParseError` if `code` is malformed, or unpacks to more than `max_values` JSON values.
    """
    if len(code) > MAX_BYTES:
        raise InputTooLargeError(
            gettext_lazy("The code is larger than the limit of 1 MB."), code="code-too-large"
        )
    if re.match(r"EF[2-9]", code):
        raise ParseError(
            gettext_lazy("This code is of version %(version)s, newer than this release reads."),
            code="newer-code",
            version=code[2],
        )
    try:
        document = _decode_fields(json.loads(_decode_payload(code, max_values)), _PARTY_FIELDS)
    except (ValueError, OverflowError, RecursionError, zlib.error):
        raise ParseError(
            gettext_lazy(
                "This code or link is broken: a part of it was cut off or changed on the way. Ask "
                "for it again, and copy all of it."
            ),
            code="broken-code",
        ) from None
    return read_document(json.dumps(document, separators=(",", ":")), get_catalogue)


def _compute_crc(compressed: bytes) -> bytes:
    return zlib.crc32(compressed).to_bytes(4)


def _decode_payload(code: str, max_values: int) -> bytes:
    data = _decode_base62(code.removeprefix(CODE_PREFIX))
    if not code.startswith(CODE_PREFIX) or data[:4] != _compute_crc(data[4:]):
        raise ValueError
    payload = zlib.decompressobj(-15, zdict=ZLIB_DICTIONARY).decompress(data[4:], MAX_BYTES + 1)
    if len(payload) > MAX_BYTES:
        raise InputTooLargeError(
            gettext_lazy("The code unpacks to more than the limit of 1 MB."),
            code="code-unpacks-too-large",
        )
    if count_json_values(payload) > max_values:
        raise InputTooLargeError(
            gettext_lazy("This code holds too much to be opened. Ask for the list as a file."),
            code="code-too-complex",
        )
    return payload


def count_json_values(payload: bytes) -> int:
    """Return about how many values the JSON `payload` has, without building them."""
    structure = _JSON_STRING.sub(b"", payload)
    return structure.count(b",") + structure.count(b"[") + structure.count(b"{")


def _encode_fields(part: dict[str, Any], fields: dict[str, Any]) -> list[Any]:
    values: list[Any] = []
    for name, default in fields.items():
        value = part.get(name, default)
        if name in _NESTED_FIELDS:
            value = [_encode_fields(child, _NESTED_FIELDS[name]) for child in value]
        values.append(int(value) if isinstance(value, bool) else value)
    defaults = list(fields.values())
    while values and values[-1] == defaults[len(values) - 1]:
        values.pop()
    extra = {name: value for name, value in part.items() if name not in fields}
    return [*values, extra] if extra else values


def _decode_fields(values: object, fields: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(values, list):
        raise ValueError
    extra = values.pop() if values and isinstance(values[-1], dict) else {}
    if len(values) > len(fields):
        raise ValueError
    part = extra | fields | dict(zip(fields, values, strict=False))
    for name in _NESTED_FIELDS.keys() & fields:
        if not isinstance(part[name], list) or len(part[name]) > 1000:
            raise ValueError
        part[name] = [_decode_fields(child, _NESTED_FIELDS[name]) for child in part[name]]
    if "leader" in fields:
        part["leader"] = bool(part["leader"])
    return part


def encode_base62(data: bytes) -> str:
    digits = []
    for start in range(0, len(data), _BLOCK_BYTES):
        block = data[start : start + _BLOCK_BYTES]
        number = int.from_bytes(block)
        for _ in range(math.ceil(len(block) * _BLOCK_DIGITS / _BLOCK_BYTES)):
            number, digit = divmod(number, 62)
            digits.append(_BASE62_DIGITS[digit])
    return "".join(digits)


def _decode_base62(text: str) -> bytes:
    """Decode the base 62 `text` to bytes, in blocks of `_BLOCK_DIGITS` digits.

    Raise `ValueError` for an invalid character, and `OverflowError` for a block out of range.
    """
    data = bytearray()
    for start in range(0, len(text), _BLOCK_DIGITS):
        block, number = text[start : start + _BLOCK_DIGITS], 0
        for digit in reversed(block):
            number = number * 62 + _BASE62_DIGITS.index(digit)
        data += number.to_bytes(len(block) * _BLOCK_BYTES // _BLOCK_DIGITS)
    return bytes(data)


def find_links(text: str) -> dict[str, str]:
    """Return {party code or share token: its type} for the first two distinct ones in `text`.

    The type is "code" for a bare code, "linked" for a code in a `/l/` link, and "token" for the
    token of a `/s/` link. Two are enough to show that there are several.
    """
    # An e-mail wraps a long code over several lines.
    is_wrapped = re.fullmatch(
        r"\s*+(?:\S{0,200}/l/)?EF1[A-Za-z0-9]{40,}+(?:\n[A-Za-z0-9]++)++\s*", text
    )
    links: dict[str, str] = {}
    for link in _LINK_PATTERN.finditer("".join(text.split()) if is_wrapped else text):
        links.setdefault(link[link.lastgroup or 0], link.lastgroup or "")
        if len(links) > 1:
            break
    return links


def strip_links(line: str) -> str:
    return " ".join(word for word in line.split() if not _LINK_PATTERN.search(word))


def make_several_links_error() -> ParseError:
    message = gettext_lazy("This holds several links or codes. Give one at a time.")
    return ParseError(message, code="several-links")


def parse_link(
    links: dict[str, str], get_catalogue: GetCatalogue, resolve_link: ResolveLink | None
) -> ParseResult:
    if len(links) > 1:
        raise make_several_links_error()
    ((value, kind),) = links.items()
    if kind != "token":
        # A long pasted code is parsed in the job pool, unlike one in a URL.
        max_values = max(MAX_CODE_VALUES, _MAX_VALUES_PER_CHARACTER * len(value))
        party = read_code(value, get_catalogue, max_values)
        return ParseResult(party, "code" if kind == "code" else "link")
    shared_party = resolve_link(value) if resolve_link else None
    if shared_party is None:
        raise ParseError(
            gettext_lazy(
                "This share link is broken, was revoked or belongs to another site. Ask for it "
                "again, or for the list's code."
            ),
            code="broken-share-link",
        )
    return ParseResult(shared_party, "link")
