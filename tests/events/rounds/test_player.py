"""A player's state and actions on My entry."""

from dataclasses import replace
from itertools import pairwise

import pytest
from django.test import Client
from django.utils import timezone

from builder.events.models import Entry
from builder.events.rounds import selectors
from builder.events.rounds.models import Deployment, Round
from builder.events.rounds.services import pairings as pairing_services
from builder.events.rounds.services import results as result_services
from builder.events.services import events as event_services
from tests.support.markup import flatten_html
from tests.support.parties import HELIAN, make_leader, make_party
from tests.support.round_players import (
    create_published_round,
    get_entry_digest,
    get_entry_page,
    get_entry_stage,
    parse_play_link,
    post_deployment,
    post_player_action,
)
from tests.support.saved_parties import save_party_for
from tests.support.tournament import (
    OVER_LIMIT_PARTY,
    SOGA_STARTER,
    enter_player,
    get_hidden_fields,
    get_or_create_user,
    make_event,
    make_logged_in_client,
    post_entry_list,
    post_ruling,
    reverse_event_url,
    update_event_fields,
)

PARTY_WITH_POOL = make_party(
    HELIAN,
    make_leader("flameshaper"),
    "citadel-guard",
    pool=["first-aid", "smokescreen"],
    notes="Rush",
)
SWAPPED_BEARERS = {"bearer-0": "1", "bearer-1": "0"}
ROUND_PARTY = make_party(
    HELIAN, make_leader("flameshaper", "first-aid"), "citadel-guard", name="Vanguard"
)


@pytest.fixture
def event(db):
    return make_event(rounds=2)


@pytest.fixture
def ana(event):
    return enter_player(event, "Ana", PARTY_WITH_POOL)


@pytest.fixture
def bo(event):
    return enter_player(event, "Bo", SOGA_STARTER)


@pytest.fixture
def game(event, ana, bo):
    return create_published_round(event, (ana, bo), quest="magic-stones")


def list_model_upgrades(deployed_party):
    return [[purchase.upgrade for purchase in model.upgrades] for model in deployed_party.models]


def list_deployed_upgrades(entry):
    return list_model_upgrades(Deployment.objects.get(entry=entry).party)


def make_score_fields(vp, vp_against, prefix=""):
    return {f"{prefix}vp": vp, f"{prefix}vp_against": vp_against}


def decide_as_judge(game, *vp, **outcome):
    game.refresh_from_db()
    outcome = result_services.GameOutcome(*vp, **outcome)
    result_services.decide_result(
        game, outcome, game.revision, get_or_create_user("judge"), timezone.now()
    )


def test_player_state_ignores_draft_and_changes_on_publish(event, ana, bo):
    initial_digest = get_entry_digest(ana)
    create_published_round(event, (ana, bo), published=None)
    assert (get_entry_stage(ana), get_entry_digest(ana)) == (None, initial_digest)
    Round.objects.update(published=timezone.now())
    assert get_entry_stage(ana) == "deploy"
    assert get_entry_digest(ana) != initial_digest
    assert f'data-stamp="{get_entry_digest(ana)}"' in get_entry_page(ana).text


def test_the_pairing_names_round_table_quest_and_opponent(event, game, ana):
    event_services.reveal_event(event, timezone.now())
    text = flatten_html(get_entry_page(ana))
    for expected_text in ("Round 1, table 1,", "Magic Stones", "Against <b>Bo</b>", "Onitaoshi"):
        assert expected_text in text
    assert "data-card-link" in text.partition('id="their-list"')[2].partition("</section>")[0]


def test_the_second_to_deploy_reveals_both(game, ana, bo):
    digest_before_deploying = get_entry_digest(bo)
    post_deployment(ana, game, SWAPPED_BEARERS)
    assert (get_entry_stage(ana), get_entry_stage(bo), get_entry_digest(bo)) == (
        "deployed",
        "deploy",
        digest_before_deploying,
    )
    digest_before_reveal = get_entry_digest(ana)
    link = parse_play_link(post_deployment(bo, game))
    assert (get_entry_stage(ana), get_entry_stage(bo)) == ("play", "play")
    assert get_entry_digest(ana) != digest_before_reveal
    assert list_model_upgrades(link["opponent"]) == [["smokescreen"], ["first-aid"]]
    assert (link["opponent"].name, link["opponent"].notes) == ("Ana", "")
    assert (link["party"].models, link["quest"]) == (SOGA_STARTER.models, "magic-stones")
    assert link["return"] == f"{bo.private_path}?game={game.pk}"


def test_a_deployment_changes_only_until_the_reveal(game, ana, bo):
    post_deployment(ana, game)
    assert list_deployed_upgrades(ana) == [["first-aid"], ["smokescreen"]]
    post_player_action(ana, "take_back", game)
    post_deployment(bo, game)
    assert (get_entry_stage(ana), get_entry_stage(bo)) == ("deploy", "deployed")
    stamp = get_hidden_fields(get_entry_page(ana))["stamp"]
    post_deployment(ana, game, SWAPPED_BEARERS)
    assert "can no longer change" in post_player_action(ana, "take_back", game).text
    assert "deployed already" in post_player_action(ana, "deploy", game, {"stamp": stamp}).text
    assert (get_entry_stage(ana), list_deployed_upgrades(ana)) == (
        "play",
        [["smokescreen"], ["first-aid"]],
    )


def test_new_list_invalidates_sealed_deployment_but_not_revealed_one(game, ana, bo):
    post_deployment(ana, game)
    post_entry_list(ana, ROUND_PARTY)
    assert get_entry_stage(ana) == "deploy"
    post_deployment(ana, game)
    post_deployment(bo, game)
    post_entry_list(ana, PARTY_WITH_POOL)
    assert list_model_upgrades(parse_play_link(get_entry_page(ana))["party"]) == [["first-aid"], []]
    assert list_model_upgrades(parse_play_link(get_entry_page(bo))["opponent"]) == [
        ["first-aid"],
        [],
    ]


def test_returned_list_invalidates_only_that_players_deployment(game, ana, bo):
    post_deployment(ana, game)
    post_deployment(bo, game)
    post_ruling(make_logged_in_client("judge"), ana, "returned", "Wrong list")
    assert (get_entry_stage(ana), get_entry_stage(bo)) == ("no-list", "deployed")
    assert "can no longer change" in post_player_action(bo, "take_back", game).text
    post_entry_list(ana, ROUND_PARTY)
    post_deployment(ana, game)
    assert list_model_upgrades(parse_play_link(get_entry_page(bo))["opponent"]) == [
        ["first-aid"],
        [],
    ]


@pytest.mark.parametrize(
    "fields", [{"bearer-1": "0"}, {"bearer-0": "7"}, {"model-1": "fire\0"}, {"stamp": "stale"}]
)
def test_illegal_or_stale_assignment_is_rejected(game, ana, fields):
    assert 'class="notice error"' in post_deployment(ana, game, fields).text
    assert not Deployment.objects.exists()


def test_a_list_that_is_not_legal_deploys_only_once_accepted_and_is_shown_as_such(event, bo):
    cy = enter_player(event, "Cy", OVER_LIMIT_PARTY)
    game = create_published_round(event, (cy, bo))
    assert "Ask a judge to accept it" in get_entry_page(cy).text
    assert "You have not deployed" in post_deployment(cy, game).text
    assert not Deployment.objects.exists()
    post_ruling(make_logged_in_client("judge"), cy, "accepted", "Agreed with the field")
    post_deployment(cy, game)
    opponent_section = (
        post_deployment(bo, game).text.partition('id="their-party"')[2].partition("</section>")[0]
    )
    assert "Not legal" in opponent_section


def test_next_round_defaults_to_previous_assignment(event, game, ana, bo):
    post_deployment(ana, game, SWAPPED_BEARERS)
    decide_as_judge(game, 7, 4)
    second = create_published_round(event, (bo, ana), number=2)
    assert "already has a result" in post_deployment(ana, game).text
    assert list_model_upgrades(parse_play_link(post_deployment(ana, second))["party"]) == [
        ["smokescreen"],
        ["first-aid"],
    ]


def test_a_saved_party_is_picked_in_one_tap_and_offered_again(event, bo, client):
    update_event_fields(event, kind="roster")
    cy = enter_player(event, "Cy", PARTY_WITH_POOL)
    game = create_published_round(event, (cy, bo))
    saved_party = save_party_for(client, ROUND_PARTY)
    save_party_for(client, replace(OVER_LIMIT_PARTY, name="Horde"))
    page = client.get(cy.private_path)
    assert ("Pick Vanguard" in page.text, "Horde" in page.text) == (True, False)
    client.post(reverse_event_url("bring_submit", cy.receipt, 1), get_hidden_fields(page))
    post_deployment(cy, game)
    assert parse_play_link(client.get(cy.private_path))["saved"] == saved_party.key
    create_published_round(event, (cy, bo), number=2)
    assert "Pick As in round 1" in get_entry_page(cy).text


def test_the_games_score_fills_the_report_of_that_game_only(game, ana):
    html = flatten_html(get_entry_page(ana, f"?game={game.pk}&vp=7&vp_against=-4"))
    assert 'name="vp" value="7"' in html
    assert 'name="vp_against" value="-4"' in html
    assert 'name="vp" value' not in flatten_html(get_entry_page(ana, f"?game={game.pk + 1}&vp=7"))


def test_one_reports_and_the_other_confirms(game, ana, bo):
    post_player_action(bo, "report", game, make_score_fields(4, 7))
    assert (get_entry_stage(ana), get_entry_stage(bo)) == ("confirm", "reported")
    stale_fields = get_hidden_fields(get_entry_page(ana))
    post_player_action(bo, "report", game, make_score_fields(5, 7))
    assert "report has changed" in post_player_action(ana, "confirm", game, stale_fields).text
    assert (
        "you won 7 : 5"
        in post_player_action(ana, "confirm", game, get_hidden_fields(get_entry_page(ana))).text
    )
    assert "you lost 5 : 7" in get_entry_page(bo).text


def test_reports_that_differ_wait_for_a_judge(game, ana, bo):
    post_player_action(ana, "report", game, make_score_fields(7, 4))
    post_player_action(bo, "report", game, make_score_fields(7, 4))
    assert (get_entry_stage(ana), get_entry_stage(bo)) == ("disputed", "disputed")
    decide_as_judge(game, 4, 4)
    assert "you drew 4 : 4" in get_entry_page(bo).text


@pytest.mark.parametrize("vp", ["", "seven", "100", "1.5"])
def test_invalid_score_is_rejected_and_other_field_is_preserved(game, ana, vp):
    text = flatten_html(post_player_action(ana, "report", game, make_score_fields(vp, 4)))
    assert "Your VP:" in text
    assert 'name="vp_against" value="4"' in text
    assert not game.reports.exists()


def test_report_is_rejected_after_round_is_unpublished(game, ana):
    Round.objects.update(published=None)
    assert (
        "pairing has changed"
        in post_player_action(ana, "report", game, make_score_fields(7, 4)).text
    )
    assert not game.reports.exists()


def test_unpublishing_resets_deployments_only_for_changed_pairings(event, ana, bo):
    cy, di, ed, fay = (enter_player(event, name) for name in ("Cy", "Di", "Ed", "Fay"))
    round_ = create_published_round(event, (ana, bo), (cy, di), (ed, fay)).round
    for game in selectors.list_round_games(round_):
        for entry in game.players:
            post_deployment(entry, game)
    for operation, *arguments in (
        (pairing_services.revert_to_draft,),
        (pairing_services.remove_from_draft, ana),
        (pairing_services.add_late_player, ana),
        (pairing_services.publish_round, timezone.now()),
    ):
        operation(round_, round_.stamp, *arguments)
        round_.refresh_from_db()
    seats = [(game.table, *game.players) for game in selectors.list_round_games(round_)]
    assert seats == [(1, cy, di), (2, ed, fay), (3, bo, ana)]
    assert [get_entry_stage(entry) for entry in (ana, bo, cy, fay)] == [
        "deploy",
        "deploy",
        "play",
        "play",
    ]


def test_rank_is_not_final_while_an_earlier_result_is_cleared(event, game, ana, bo):
    decide_as_judge(game, 7, 4)
    decide_as_judge(create_published_round(event, (bo, ana), number=2), 1, 0)
    assert get_entry_stage(ana) == "final"
    decide_as_judge(game)
    assert get_entry_stage(ana) == "done"


def test_bye_forfeit_drop_and_final_rank(event, ana, bo):
    cy, di = enter_player(event, "Cy"), enter_player(event, "Di")
    game = create_published_round(event, (ana, bo), (cy,))
    assert (get_entry_stage(cy), get_entry_stage(di)) == ("bye", "unpaired")
    decide_as_judge(game, forfeiter="second")
    assert "you won by forfeit" in get_entry_page(ana).text
    assert "you forfeited" in get_entry_page(bo).text
    post_player_action(bo, "drop", game)
    last_game = create_published_round(event, (ana, cy), number=2)
    assert get_entry_stage(bo) == "dropped"
    assert "only between games" in post_player_action(ana, "drop", last_game).text
    decide_as_judge(last_game, 2, 9)
    for entry, rank in ((cy, 1), (ana, 2), (bo, 3)):  # 6, 3 and 0 points
        assert f"You finished in place {rank} of 3" in get_entry_page(entry).text


def test_a_player_with_no_list_can_still_report(event, bo):
    cy = event.entries.create(player="Cy", created=timezone.now())
    game = create_published_round(event, (cy, bo))
    assert get_entry_stage(cy) == "no-list"
    assert "not handed in a party" in post_deployment(cy, game).text
    assert "opponent" not in parse_play_link(post_deployment(bo, game))
    post_player_action(cy, "report", game, make_score_fields(0, 3))
    assert get_entry_stage(bo) == "confirm"


def test_a_removed_entry_has_no_step(game, ana):
    Entry.objects.filter(pk=ana.pk).update(removed=timezone.now())
    assert (
        "no longer in the event"
        in post_player_action(ana, "report", game, make_score_fields(7, 4)).text
    )
    assert "data-stage" not in Client().get(ana.private_path).text


def test_other_tables_result_changes_digest_only_once_round_is_over(event, ana, bo):
    cy, di, ed, fay = (enter_player(event, name) for name in ("Cy", "Di", "Ed", "Fay"))
    first, second, third = create_published_round(
        event, (ana, bo), (cy, di), (ed, fay)
    ).round.games.order_by("table")
    decide_as_judge(first, 7, 4)
    digests = [get_entry_digest(ana)]
    for game, vp in ((second, 9), (third, 9), (third, 1)):
        decide_as_judge(game, vp, 0)
        digests.append(get_entry_digest(ana))
    assert [before != after for before, after in pairwise(digests)] == [False, True, True]
