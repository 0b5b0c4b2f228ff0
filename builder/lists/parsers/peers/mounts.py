"""Give riders the mounts that a file lists as models of their own."""

from collections.abc import Iterable, Iterator

from builder.lists.messages import make_message
from builder.lists.parsed_party import ParsedEntry, ParsedParty
from rules import Catalogue


def is_mount(entry: ParsedEntry, catalogue: Catalogue) -> bool:
    return entry.id in catalogue.profiles and catalogue.profiles[entry.id].kind == "mount"


def add_models_and_mounts(
    entries: Iterable[ParsedEntry], parsed_party: ParsedParty
) -> Iterator[tuple[ParsedEntry, ParsedEntry]]:
    """Add `entries` to `parsed_party`, and yield each with the model that it is or that rides it.

    A mount goes to the nearest free rider before it, or else to the first after it, with a note.
    One that has no rider, leads or has upgrades stays a model, which validation rejects.
    """
    pending_mounts = []
    for entry in entries:
        if not is_mount(entry, parsed_party.catalogue) or entry.leader or entry.upgrades:
            yield entry, parsed_party.add_model(entry)
        elif riders := _list_available_riders(entry, parsed_party):
            yield entry, _assign_mount(riders[-1], entry, parsed_party)
        else:
            pending_mounts.append(entry)
    for entry in pending_mounts:
        if riders := _list_available_riders(entry, parsed_party):
            yield entry, _assign_mount(riders[0], entry, parsed_party)
        else:
            name = parsed_party.catalogue.get_profile_name(entry.id)
            parsed_party.add_note("assumed", make_message("mount-without-rider", mount=name), None)
            yield entry, parsed_party.add_model(entry)


def _list_available_riders(mount: ParsedEntry, parsed_party: ParsedParty) -> list[ParsedEntry]:
    profiles = parsed_party.catalogue.profiles
    unmounted = (entry for entry in parsed_party.models if entry.id in profiles and not entry.mount)
    return [entry for entry in unmounted if profiles[entry.id].mount == mount.id]


def _assign_mount(rider: ParsedEntry, mount: ParsedEntry, parsed_party: ParsedParty) -> ParsedEntry:
    rider.mount = mount
    mount_name, rider_name = map(parsed_party.catalogue.get_profile_name, (mount.id, rider.id))
    number = parsed_party.models.index(rider) + 1
    message = make_message(
        "given-to-numbered-rider", mount=mount_name, number=number, rider=rider_name
    )
    parsed_party.add_note("assumed", message, None)
    return rider
