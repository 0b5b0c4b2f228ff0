import pytest
from django.utils import timezone

from builder.catalogue.dice import roll_set_up
from builder.events.models import Event
from tests.support.packs import load_example_pack
from tests.support.pdfs import list_page_texts

pytestmark = pytest.mark.django_db
SHORE_CARD_KEY = "skirmish-locations/the-golden-shore"


@pytest.fixture
def tables_path(client, django_user_model):
    organiser, now = django_user_model.objects.create_user("organiser"), timezone.now()
    client.force_login(organiser)
    load_example_pack("skirmish-locations")
    event = Event.objects.create(
        name="Open", date=now, deadline=now, edition="2026-08", organiser=organiser
    )
    return f"/events/{event.key}/tables"


def get_page_texts(response):
    return list_page_texts(response.content)


def test_the_dice_of_a_seed_never_change():
    """The expected dice come from sha256sum, by the method in docs/rules.md."""
    card = load_example_pack("skirmish-locations").field_cards["the-golden-shore"]
    (roll,) = roll_set_up(card, "winter", 3)
    assert roll.sides == ((2, 2), (1, 4))
    assert [number for number, _ in roll.outcomes] == sorted([2 + 2, 1 + 4], reverse=True)


def test_field_cards_are_listed_by_edition_and_printed_with_source_gaps(client):
    load_example_pack("skirmish-locations")
    official = client.get("/field-cards").text
    assert "Field Set-up" in official and "The Arena" not in official
    (page,) = get_page_texts(
        client.get("/field-cards.pdf?edition=skirmish-locations&card=the-arena")
    )
    assert "NOT IN THE SOURCE" in page and "table of Gimmicks" in page
    assert "Unofficial edition: Seven skirmish locations" in page
    assert client.get("/field-cards.pdf?card=none").status_code == 404


def test_each_table_gets_a_sheet_with_the_seed_and_its_dice(client, tables_path):
    client.post(tables_path, {"count": 4, "seed": "winter", SHORE_CARD_KEY: "2 - 3"})
    assert client.get(tables_path).context["form"][SHORE_CARD_KEY].value() == "2-3"
    second, third = get_page_texts(client.get(f"{tables_path}.pdf"))
    assert "Table 2" in second and "Seed winter" in third
    assert "Side A 2 2 Side B 1 4" in third
    assert "Unofficial: Seven skirmish locations" in third


def test_blank_seed_is_regenerated(client, tables_path):
    seeds = set()
    for _ in range(2):
        client.post(tables_path, {"count": 2, SHORE_CARD_KEY: "All"})
        seeds.add(Event.objects.get().tables["seed"])
    assert len(seeds) == 2 and Event.objects.get().tables["cards"] == {SHORE_CARD_KEY: [1, 2]}


@pytest.mark.parametrize(
    ("text", "expected_error"), [("3-9", "outside tables 1 to 4"), ("two", "is not a table number")]
)
def test_invalid_table_number_is_reported_and_not_saved(client, tables_path, text, expected_error):
    response = client.post(tables_path, {"count": 4, SHORE_CARD_KEY: text})
    assert response.status_code == 400
    assert expected_error in response.text and f'value="{text}"' in response.text
    assert client.get(f"{tables_path}.pdf").status_code == 404


def test_only_the_events_staff_see_its_tables(client, tables_path, django_user_model):
    assert "no-store" in client.get(tables_path)["Cache-Control"]
    client.logout()
    assert client.get(tables_path).url == f"/account/login?next={tables_path}"
    client.force_login(django_user_model.objects.create_user("stranger"))
    assert client.get(tables_path).status_code == client.post(tables_path).status_code == 404


def test_a_second_card_is_not_split_from_its_unofficial_mark(client, tables_path):
    cards = {"2026-08/field-set-up": "all", "skirmish-locations/the-arena": "1 to 1"}
    client.post(tables_path, {"count": 1, **cards})
    (arena,) = (
        page for page in get_page_texts(client.get(f"{tables_path}.pdf")) if "Gimmick" in page
    )
    assert "Unofficial: Seven skirmish locations" in arena
