"""`eldfall demo`."""

import secrets
from typing import Any

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from builder.accounts.models import User
from builder.catalogue.startup import ensure_database_ready
from builder.commands.base import EldfallCommand
from builder.events.demo import create_populated_sample_event
from builder.events.models import Event
from builder.events.rounds.demo import FINISHED_EVENT_NAME, create_finished_demo_event

ORGANISER_USERNAME = "sample-organiser"
PLAYER_COUNTS = {"party": 24, "roster": 16}
FINISHED_PLAYER_COUNT = 13  # odd, so that each round has a bye


class Command(EldfallCommand):
    help = "Make sample events with generated lists, and print how to log in as their organiser."

    def handle(self, *args: Any, **options: Any) -> None:
        ensure_database_ready()
        password = secrets.token_urlsafe(12)
        with transaction.atomic():
            organiser = _get_or_build_organiser()
            organiser.set_password(password)
            organiser.save()
            events = [_get_or_create_event(organiser, kind) for kind in PLAYER_COUNTS]
            finished_event = _get_or_create_finished_event(organiser)
        lines = ["Sample events, with generated lists. Start the site with `eldfall serve`.", ""]
        lines += [f"  Log in at   {reverse('my_account:login')}", f"  Name        {organiser}"]
        lines += [f"  Password    {password}  (new each time this runs)"]
        for event in (*events, finished_event):
            lines += ["", event.name, f"  Desk        {event.get_absolute_url()}"]
            if event.revealed:
                lines += [f"  Public page {reverse('events:public', args=[event.key])}"]
            else:
                lines += [f"  Invitation  {reverse('events:join', args=[event.invitation])}"]
        lines += [f"  Standings   {reverse('rounds:public_display', args=[finished_event.key])}"]
        self.stdout.write("\n".join(lines))


def _get_or_build_organiser() -> User:
    """Return the user who organises the sample events, or a new unsaved user if there is none.

    The demo resets this user's password, so a real account named `ORGANISER_USERNAME` is never
    reused. The new username gets a random suffix instead.
    """
    existing = User.objects.filter(
        username__startswith=ORGANISER_USERNAME, events_organised__sample=True
    ).first()
    is_name_taken = User.objects.filter(username__iexact=ORGANISER_USERNAME).exists()
    return existing or User(
        username=f"{ORGANISER_USERNAME}-{secrets.token_hex(3)}"
        if is_name_taken
        else ORGANISER_USERNAME
    )


def _get_or_create_event(organiser: User, kind: str) -> Event:
    samples = organiser.events_organised.filter(sample=True, kind=kind)
    existing = samples.exclude(name=FINISHED_EVENT_NAME).first()
    return existing or create_populated_sample_event(
        organiser, kind, PLAYER_COUNTS[kind], timezone.now()
    )


def _get_or_create_finished_event(organiser: User) -> Event:
    existing = organiser.events_organised.filter(sample=True, name=FINISHED_EVENT_NAME).first()
    return existing or create_finished_demo_event(organiser, FINISHED_PLAYER_COUNT, timezone.now())
