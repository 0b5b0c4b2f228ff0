from dataclasses import replace
from urllib.parse import quote

import pytest

from builder.catalogue.cache import get_catalogue
from builder.lists.exceptions import ParseError
from builder.lists.formats.code import build_code_path, read_code, write_code
from builder.lists.formats.document import write_json
from builder.parties.services import parties as party_services
from tests.support.list_files import make_blank_pdf
from tests.support.parties import THENION, make_leader, make_model, make_party
from tests.support.saved_parties import save_party_for

HUNT = make_party(
    THENION,
    make_leader("nightshade", "devotion-paimon"),
    make_model("slayer-dragoon", mount="lupus-rex"),
    make_model("helrin-expatriate", "imported-crossbow"),
    pool=["first-aid"],
    name="Night Hunt",
)
# Written by the first release. Every later release must parse it.
CODE = "EF1Qc5ZcZlonMVgKUJNsbjq3xq8qcYqe7JiO0130C0W9dc8eAsDe6zLDvIfk4CMNk3haD"


def test_a_version_1_code_opens(db):
    assert read_code(CODE, get_catalogue) == HUNT
    assert len(write_code(HUNT)) < 80


def test_truncated_or_altered_code_is_rejected(db):
    for index in range(len(CODE)):
        for corrupted_code in (
            CODE[:index],
            f"{CODE[:index]}{'b' if CODE[index] == 'a' else 'a'}{CODE[index + 1 :]}",
        ):
            with pytest.raises(ParseError, match="broken"):
                read_code(corrupted_code, get_catalogue)


def test_error_names_newer_version_or_missing_edition(parse_input):
    with pytest.raises(ParseError, match="version 2"):
        parse_input(f"EF2{CODE[3:]}")
    with pytest.raises(ParseError, match="club-2027"):
        parse_input(write_code(replace(HUNT, edition="club-2027")))


@pytest.mark.parametrize(
    "text",
    [
        f" {CODE}\n",
        f"`{CODE}`",
        f"{CODE[:50]}\r\n{CODE[50:]}",
        f"https://club.example/l/{CODE}?utm_source=chat#top",
        f"Here is my Thenion list: <https://club.example/l/{CODE}>. Thanks!",
        f"https://out.example/?u={quote(f'https://club.example/l/{CODE}', safe='')}",
    ],
)
def test_a_code_or_link_in_a_message(parse_input, text):
    assert parse_input(text).party == HUNT


def test_typed_list_takes_precedence_over_adjacent_link(parse_input):
    parse_result = parse_input(f"Nightshade (L)\nhttps://club.example/l/{CODE}")
    assert parse_result.party == make_party(THENION, make_leader("nightshade"))
    assert (parse_result.notes[0].line, parse_result.notes[0].kind) == (2, "skipped")


def test_a_link_leaves_the_notes_out(parse_input):
    assert parse_input(build_code_path(replace(HUNT, notes="Secret plan"))).party == HUNT


def test_a_share_link_is_looked_up_until_it_is_revoked(parse_input, client):
    saved_party = save_party_for(client, replace(HUNT, notes="Secret plan"))
    party_services.create_share_link(saved_party)
    saved_party.refresh_from_db()
    link = f"https://club.example/s/{saved_party.share_token}?fbclid=1"
    assert parse_input(link).party == HUNT
    party_services.revoke_share_link(saved_party)
    with pytest.raises(ParseError, match="revoked"):
        parse_input(link)


def test_pdf_is_parsed_from_its_attachment(parse_input):
    parse_result = parse_input(make_blank_pdf(write_json(HUNT).encode()))
    assert (parse_result.format, parse_result.party) == ("pdf", HUNT)
