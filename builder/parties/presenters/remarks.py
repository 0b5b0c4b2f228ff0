"""Remarks that a party's sheet shows beside its verdict."""

from builder.parties.edition_comparison import CurrentEditionVerdict, validate_in_current_edition
from builder.parties.models import SavedParty
from builder.printing.sheets import SheetRemark


def get_current_verdict(saved_party: SavedParty) -> CurrentEditionVerdict | None:
    """Return the verdict that `saved_party` would get in the site's current edition.

    Return None unless that is a later edition that the party could move to. Also return None if the
    party is built for or submitted to an event, which fixes its edition.
    """
    if saved_party.is_for_event or saved_party.submissions:
        return None
    return validate_in_current_edition(saved_party.party, saved_party.validate_party)


def list_edition_remarks(current: CurrentEditionVerdict | None) -> list[SheetRemark]:
    if current is None or not current.takes_precedence or current.verdict.status != "not-legal":
        return []
    return [SheetRemark("Edition", "Not legal in the current edition", current.summary)]


def list_submission_remarks(saved_party: SavedParty) -> list[SheetRemark]:
    """Return at most one remark for the printed sheet, about the earliest event of `saved_party`.

    Only events that it was submitted to and that are not over count. The remark says that the
    submitted list differs, or that a judge accepted the list although it is not legal. A rejection
    needs no remark, because the verdict includes it.
    """
    if not saved_party.submissions:
        return []
    submission = saved_party.submissions[0]
    event_name = submission.constraints.label
    if submission.is_different_from(saved_party.party):
        sentence = f"{event_name} holds another list for this player."
        return [SheetRemark("Event", "Not the list that was handed in", sentence)]
    if submission.checksum and submission.status == "accepted" and not saved_party.verdict.legal:
        sentence = f"A judge of {event_name} has accepted this list, overruling the verdict."
        return [SheetRemark("Ruling", "Accepted by a judge’s ruling", sentence, "accepted")]
    return []
