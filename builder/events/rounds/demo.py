"""Generate rounds with random results, for the demo."""

from datetime import datetime, timedelta
from random import Random

from django.db import transaction

from builder.accounts.models import User
from builder.events.demo import create_sample_event, generate_party
from builder.events.models import Event, Version
from builder.events.rounds import selectors
from builder.events.rounds.services import pairings as pairing_services
from builder.events.rounds.services import results as result_services
from builder.events.services import events as event_services
from builder.events.services import rulings as ruling_services
from builder.events.services.submissions import submit_list

FINISHED_EVENT_NAME = "Sample Swiss"


@transaction.atomic
def create_finished_demo_event(organiser: User, player_count: int, now: datetime) -> Event:
    """Create and return a sample event whose three rounds began a day before `now`.

    It has `player_count` entries with random lists, accepted and revealed, and random results.
    """
    start, random_generator = now - timedelta(days=1), Random(FINISHED_EVENT_NAME)
    event = create_sample_event(organiser, FINISHED_EVENT_NAME, date=start.date(), deadline=start)
    for number in range(1, player_count + 1):
        party, submitted_at = (
            generate_party(event.build_constraints(), random_generator),
            start - timedelta(hours=number),
        )
        entry = submit_list(event, f"Sample player {number}", party, submitted_at, "sample")
        ruling_services.apply_ruling(entry, 1, Version.Ruling.ACCEPTED, "", organiser, start)
    event_services.reveal_event(event, start)
    for number in range(1, event.rounds + 1):
        simulate_round(event, number, random_generator, start + timedelta(hours=2 * number))
    event.refresh_from_db()
    return event


def simulate_round(event: Event, number: int, random_generator: Random, now: datetime) -> None:
    round_ = pairing_services.pair_round(event, number)
    pairing_services.update_round_settings(
        round_, random_generator.choice(list(event.catalogue.quests) or [""]), 90
    )
    pairing_services.publish_round(round_, round_.stamp, now)
    ended_at = now + timedelta(minutes=90)
    for game in selectors.list_round_games(round_):
        if game.second:
            vp, vp_against = random_generator.randint(0, 10), random_generator.randint(0, 10)
            result_services.submit_score(game, game.first, vp, vp_against, ended_at)
            result_services.confirm_score(game, game.second, vp_against, vp, ended_at)
