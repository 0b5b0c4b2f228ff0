from builder.events.models import Entry
from tests.support.other_game import install_other_game
from tests.support.tournament import (
    get_hidden_fields,
    list_raw_page_texts,
    make_event,
    reverse_event_url,
)


def test_event_supports_edition_without_leader_and_with_custom_points_name(organiser, client):
    install_other_game()
    event = make_event(edition="barges", party_size=10)
    preview = client.post(reverse_event_url("join_read", event.invitation), {"text": "Pünt\nPünt"})
    client.post(
        reverse_event_url("join_submit", event.invitation),
        get_hidden_fields(preview) | {"player": "A"},
    )
    entry = Entry.objects.get()
    assert (
        entry.get_current_version().snapshot.legal,
        entry.get_current_version().snapshot.total,
    ) == (True, 6)
    organiser.post(reverse_event_url("reveal", event.key))
    pages = (entry.private_path, entry.get_absolute_url(), event.get_absolute_url())
    for text in (
        preview.text,
        *(organiser.get(page).text for page in (*pages, reverse_event_url("public", event.key))),
    ):
        assert ("coins" in text, " RP" in text, "Leader" in text) == (True, False, False)
        assert "Unofficial edition" in text
    assert (
        "10 coins"
        in list_raw_page_texts(organiser.get(reverse_event_url("poster_pdf", event.key)).content)[0]
    )
