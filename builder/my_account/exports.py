"""Write the account export: all data stored about a user."""

import json
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder

from builder.accounts.models import Owner, User
from builder.events.exports import export_user_event_data
from builder.parties.models import IS_UNTOUCHED, SavedParty
from builder.parties.services.games import export_games
from builder.parties.services.versions import export_versions
from builder.photos.selectors import export_photos


def write_account_export(user_id: int) -> bytes:
    """Return the export of the user `user_id`, as JSON."""
    user = User.objects.get(pk=user_id)
    owner = Owner.objects.filter(user=user).first() or Owner()
    parties = SavedParty.objects.filter(owner__user=user).exclude(IS_UNTOUCHED).order_by("pk")
    parties = parties.prefetch_related("games", "versions")
    indexes_by_id = {saved_party.pk: index for index, saved_party in enumerate(parties)}
    data = {
        "format": "eldfall-account",
        "version": 1,
        "account": {
            "username": user.username,
            "email": user.email,
            "joined": user.date_joined,
            "last_login": user.last_login,
        },
        "collection": owner.collection,
        "keep_to_collection": owner.keep_to_collection,
        "parties": [_serialize_saved_party(saved_party, indexes_by_id) for saved_party in parties],
        **export_user_event_data(user),
        "photos": export_photos(user),
    }
    return json.dumps(data, cls=DjangoJSONEncoder, indent=2).encode()


def _serialize_saved_party(
    saved_party: SavedParty, indexes_by_id: dict[int, int]
) -> dict[str, Any]:
    return {
        "created": saved_party.created,
        "updated": saved_party.updated,
        "deleted": saved_party.deleted,
        "shared": saved_party.share_token is not None,
        **({"shared_codes": saved_party.share_codes.split()} if saved_party.share_codes else {}),
        # the roster's zero-based index in `parties`
        "roster": indexes_by_id.get(saved_party.roster_id or 0),
        "party": json.loads(saved_party.document),
        "games": export_games(saved_party),
        "versions": export_versions(saved_party),
    }
