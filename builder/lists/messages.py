"""The sentences of the parsers' notes, questions and answers, and the JSON form of a `Message`.

To add one, put its template in `TEMPLATES` and call `make_message("its-code", name=value)`.
"""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext_lazy as _

from builder.encoding import ENCODING_NOTE_TEMPLATE
from rules.messages import RULES_TEMPLATES, Message, MessageParam

_MAX_NESTING_DEPTH = 20

# Codes and parameter names are stored, so a released one is never changed or removed.
TEMPLATES: Mapping[str, object] = {
    **RULES_TEMPLATES,
    "on-line": _("Line {line}: {message}"),
    # Notes on what was skipped.
    "skipped": _("“{text}” was skipped."),
    "skipped-remark": _("“{text}” was skipped as a remark."),
    "skipped-title": _("“{text}” was skipped as a title."),
    "skipped-footer": _("“{text}” was skipped as a footer."),
    "skipped-signature": _("“{text}” was skipped as a signature."),
    "skipped-heading": _("“{text}” was skipped as a heading."),
    "skipped-faction-heading": _("{name} was skipped as a heading."),
    "skipped-printed-item": _("“{text}” was skipped: {model} has it already."),
    "skipped-summon": _("{name} is summoned in play, not hired."),
    "skipped-zero-quantity": _("{name} was left out, as its quantity is 0."),
    "skipped-around-link": _("The text around the link or code was skipped."),
    "skipped-column": _("The column “{heading}” was skipped."),
    "skipped-hidden-sheet": _("The hidden sheet “{sheet}” was skipped."),
    "skipped-sheet": _("The sheet “{sheet}” holds no list."),
    "skipped-picked-party": _(
        "The roster was read. The party picked from it in the file was left out."
    ),
    "skipped-advisor-code": _("The typed list was read, not the Oni Quest Advisor code beside it."),
    "skipped-mount-mark": _("{name} is marked as mounted, but has no mount."),
    "skipped-model-notes": _("The notes and the spell list of {name} were left out."),
    "read-as-title": _("“{text}” was taken as the list's title."),
    "read-as-note": _("“{text}” was kept as a note."),
    # Notes on names.
    "inexact-name": _("“{text}” was read as {name}."),
    "ambiguous-name": _("“{text}” fits several names."),
    "unknown-profile": _("“{text}” is no known model."),
    "unknown-upgrade": _("“{text}” is no known upgrade."),
    "unknown-faction": _("“{text}” is no known faction."),
    "did-you-mean": _("{reason} Did you mean {names}?"),
    "removed-record": _("{name} was removed from edition {edition}."),
    # Notes on what was assumed or is missing.
    "read-from-attachment": _(
        "The party was read from the file attached to the sheet, not from its print."
    ),
    "read-from-qr-code": _("The party was read from the QR code, which shows no later changes."),
    "read-from-file": _("The list was read from “{name}”."),
    "read-from-cell": _("The list was read from the cell in row {row}."),
    "other-encoding": ENCODING_NOTE_TEMPLATE,
    "unknown-file-version": _(
        "The file is of version “{version}”; it was read as {known_version}."
    ),
    "read-as-party": _("It is called a roster but has a Leader, so it is a party."),
    "read-as-roster": _("It was read as a roster, not a party."),
    "read-as-size": _("{size} was read as the Game Size. The usual one is {default_size}."),
    "default-size": _("No Game Size is stated, so it is the usual {size} {unit}."),
    "faction-inferred": _("No faction is stated. {faction} is the one that fits."),
    "faction-from-title": _("No faction is stated. {faction} is in the title, and fits."),
    "faction-ambiguous": _("No faction is stated. It could be {factions}. Choose one."),
    "faction-missing": _("No faction is stated. No one faction fits these models. Choose one."),
    "leader-missing": _("No Leader is stated. Choose one."),
    "first-copy-leads": _("The first of the {count} {name} models leads."),
    "listed-model-leads": _("The {name} on line {line} leads; it was not counted twice."),
    "listed-model-meant": _("This is the {name} on line {line}, not another."),
    "given-to-all-copies": _("{name} was given to each of the {count} {model} models."),
    "given-to-some-copies": _("{name} was given to {bearer_count} of the {count} {model} models."),
    "given-to-model-above": _("{name} was given to {model}, above it."),
    "given-to-rider": _("{mount} was given to {rider}."),
    "given-to-numbered-rider": _("{mount} was given to model {number}, {rider}."),
    "mount-inferred": _("{rider} was taken to ride {mount}."),
    "mount-without-rider": _("No model is free to ride {mount}, so it stands alone."),
    "choice-missing": _("The file does not show the choice for {subject}."),
    "choice-inferred": _("The choice for {subject} was worked out as {choice}."),
    "choice-swap": _("{old} to {new}"),
    "count-from-total": _("The count was taken from the list's total."),
    "read-as-numbering": _(
        "The numbers that start the lines were read as numbering, not as counts."
    ),
    "read-as-copy-number": _("{number} was read as this copy's number."),
    "read-as-count": _("{number} was read as a count, not a cost."),
    # Declared values that differ from the catalogue's.
    "checksum-differs": _(
        "The list has changed since its checksum was made: it is now {checksum}."
    ),
    "cost-differs": _("{name} costs {cost} {unit}, not {declared}."),
    "cost-and-total-differ": _("{name} costs {cost} {unit} ({total} in all), not {declared}."),
    "total-differs": _("The list adds up to {total} {unit}, not {declared}."),
    "total-conflict": _("The lines add up to {total} {unit}, not {declared}. Which is right?"),
    "subtotal-conflict": _("No lines around this one add up to {declared} {unit}."),
    "model-count-conflict": _("There are {count} models, not {declared}."),
    "which-is-right": _("{reason} Which is right?"),
    # Questions about the game.
    "party-or-roster": _("It is called a roster, but has a party's Game Size. Which is it?"),
    "may-be-roster": _("It has no Leader, and costs {total} {unit}. Is this a roster?"),
    "size-or-total": _("Is {number} the Game Size, or only what the party costs?"),
    "second-size": _("The Game Size was given as {size} before. Which is it?"),
    "second-play": _("The format was given as {play} before. Which is it?"),
    "second-faction": _("This names a second faction. Which is the party's?"),
    "confirm-faction": _("The models fit {faction}. Is that the faction meant?"),
    "unknown-mode": _("This Guild Hall mode is unknown. The list was read as an ordinary party."),
    "roster-size": _("{size} is the Game Size of a tournament roster. Which is this?"),
    # Questions about a whole file.
    "confirm-picture": _(
        "This was read from a picture, so a count or a struck line may be wrong. Is it right?"
    ),
    "confirm-page-extras": _(
        "The PDF has pictures, comments or pen marks, which were not read. Is the party right?"
    ),
    "confirm-columns": _("The page was read as two columns. Is the party right?"),
    "confirm-unread-attachment": _("“{name}” could not be read. Is the party right without it?"),
    "confirm-xlsb": _(
        "Hidden and struck rows cannot be told from others in an xlsb file. Is the party right?"
    ),
    # Questions about a line.
    "line-not-read": _("This line was not read."),
    "line-not-understood": _("This line was not read. What does it mean?"),
    "text-not-understood": _("“{text}” was not read. What does it mean?"),
    "unknown-heading": _("This heading is not known. Are the models under it in the party?"),
    "model-under-other-heading": _("{name} is under a heading that is not for models."),
    "marked-line": _("This line has the mark “{mark}”. Is it in the party?"),
    "struck-text": _("“{text}” is struck through. Is it in the party?"),
    "entry-in-head": _("This name is above the list. Is it in the party?"),
    "entry-in-tail": _("This name is after the sign-off. Is it in the party?"),
    "entry-in-remark": _("This sentence follows the list. Is what it names in the party?"),
    "entry-below-rule": _("This name is below a ruled line. Is it in the party?"),
    "list-restarts": _("The list starts again here. Does it replace the one above?"),
    "repeated-model": _("{name} is on line {line} too. What does this line mean?"),
    "repeated-upgrade": _("{model} has {upgrade} already. What does this line mean?"),
    "same-model-or-another": _("Is this the {name} on line {line}, or one more?"),
    "which-leader": _("Which model is the Leader?"),
    "which-bearer": _("Who has {upgrade}?"),
    "upgrade-without-model": _("{upgrade} has no model above it. Is it in the pool?"),
    "how-many": _("{reason} How many are there?"),
    "count-or-cost": _("{number} may be a count or a cost."),
    "plural-without-count": _("The name is plural, but has no count."),
    "two-counts": _("There are two counts, {first} and {second}."),
    "numbering-gap": _("The line is numbered {number}, but the one before it is not {previous}."),
    "counts-or-numbering": _(
        "Do the numbers that start the lines count the models, or number the lines?"
    ),
    "count-of-each-model": _("Are there {count} of each model on this line?"),
    "model-or-upgrade-count": _("Does {count} count the model or the upgrade?"),
    # Questions about a table.
    "other-sheet": _("The list was read from the sheet “{list_sheet}”. What of “{sheet}”?"),
    "column-counts-or-numbering": _(
        "Does the column {column} count the models, or number the rows?"
    ),
    "column-not-understood": _("The column {column} was not understood. It holds {sample}."),
    "column-hidden": _("The column {column} is hidden. It holds {sample}."),
    "column-beside-list": _("The list was read as it was pasted. {heading} says more."),
    "cell-beside-list": _("A cell beside the list says more about it, and was not understood."),
    "row-excluded": _("This row is hidden or struck through."),
    "row-hidden": _("This row is hidden in the sheet. Is it in the list?"),
    "row-struck": _("This row has text that is struck through. Is it in the list?"),
    "row-merged": _("This row shares a merged cell with the one above. Is it an entry of its own?"),
    "row-without-model": _("This row names no model."),
    "row-continues": _("This row names no model of its own. What is it?"),
    "row-formula-without-result": _(
        "A formula here has no result in the file. Save it from a spreadsheet."
    ),
    "formula-without-result": _(
        "The formula “{formula}” has no result. Save the file from a spreadsheet."
    ),
    "quantity-without-result": _("The quantity “{text}” has no result. How many are there?"),
    "quantity-not-integer": _("The quantity “{text}” is no whole number. How many are there?"),
    "cost-not-number": _("The cost “{text}” is not a plain number."),
    "leader-mark": _("Does “{text}” mark the Leader?"),
    "remark-names-upgrade": _("A remark beside {model} names an upgrade."),
    # Answers about the game.
    "confirm-party": _("The party is right as shown"),
    "kind-party": _("A party"),
    "kind-roster": _("A tournament roster"),
    "set-roster": _("It is a tournament roster"),
    "set-guildsworn": _("It is Guildsworn"),
    "set-rivalry": _("It is Rivalry"),
    "set-faction": _("The faction is {faction}"),
    "set-size": _("Game Size {size}"),
    "keep-default-size": _("Its cost; the Game Size is {size}"),
    # Answers about models.
    "leave-out": _("Leave it out"),
    "leave-out-model": _("Leave out {name}"),
    "leave-out-line": _("Leave out the whole line"),
    "keep-model": _("It is in the party"),
    "keep-models": _("They are in the party"),
    "keep-later-list": _("It replaces the one above"),
    "same-model": _("The same model"),
    "one-more": _("One more"),
    "several-more": _("{count} more"),
    "one-more-model": _("One more {name}"),
    "another-model": _("Another {name}"),
    "add-model": _("Add {name}"),
    "add-copies": _("Add {count} × {name}"),
    "add-starter": _("Add the starter's models"),
    "add-unknown-model": _("It is a model: {name}"),
    "add-all": _("Add them all"),
    "remove-one": _("Remove one {name}"),
    "remove-copies": _("Remove {count} × {name}"),
    "swap-model": _("Swap {old} for {new}"),
    "set-count": _("{count} × {name}"),
    "set-row-count": _("× {count}"),
    "set-total-count": _("{count} × {name} in all"),
    "set-count-of-named": _("{count} each of {names}"),
    "set-count-of-each": _("{count} of each"),
    "one-of-each": _("One of each"),
    "numbers-are-counts": _("They count the models"),
    "numbers-are-numbering": _("They number the lines"),
    "set-leader": _("{name} is the Leader"),
    "leader-above": _("{name}, above it"),
    "leader-below": _("The model below it"),
    "set-mount": _("It rides {mount}"),
    "set-rider-mount": _("{rider} rides {mount}"),
    "set-mount-of-each": _("Each {rider} rides {mount}"),
    # Answers about upgrades.
    "give-upgrade": _("Give {upgrade} to {model}"),
    "give-upgrade-to-each": _("Give {upgrade} to each {model}"),
    "take-upgrade": _("Take {upgrade} from {model}"),
    "remove-upgrade": _("Remove {upgrade}"),
    "add-to-pool": _("Put {upgrade} in the pool"),
    "keep-in-pool": _("In the pool"),
    "move-to-pool": _("Nobody: it is in the pool"),
    "bearer-first": _("The first model has it"),
    "bearer-only": _("Only {model}"),
    "bearer-both": _("{first} and {second}"),
    "bearer-each": _("Each of them"),
    "single-bearer": _("Only one has {upgrade}"),
    "count-applies-to-model": _("{count} × {model}, each with {upgrade}"),
    "count-applies-to-upgrade": _("One {model} with {count} × {upgrade}"),
    # Answers about a table.
    "sheet-gives-upgrades": _("Give the models these upgrades"),
    "add-sheet": _("Add it to the list"),
    "use-sheet": _("Read it instead"),
    "include-row": _("Count it"),
    "row-is-leader": _("It is the Leader"),
    "row-has-upgrade": _("It has {upgrade}"),
    "include-column": _("Read it too"),
    "column-is-numbering": _("It numbers them"),
    "column-is-count": _("They are counts"),
    "column-is-leader": _("It marks the Leader"),
    "column-is-upgrades": _("They are upgrades"),
    "column-is-included": _("It marks the models that are in the party"),
    "column-is-mounts": _("They are mounts"),
    "column-is-choices": _("They are choices"),
    # Prompts and summaries of a review.
    "which-faction": _("Which faction is it?"),
    "who-leads": _("Who is the Leader?"),
    "which-choice": _("Which choice for {subject}?"),
    "which-model": _("Which model is {subject}?"),
    "which-mount": _("Which mount is {subject}?"),
    "which-upgrade": _("Which upgrade is {subject}?"),
    "which-replacement": _("{subject} was removed from this edition. What takes its place?"),
    "numbered-copy": _("{name} (copy {number})"),
    "mount-under-model": _("{mount} under {model}"),
    "upgrade-in-pool": _("{upgrade} in the pool"),
    "none-guildsworn": _("None: it is Guildsworn"),
    "none-leave-out": _("None: leave it out"),
    "question-answered": _("“{text}” → {answer}"),
    "prompt-answered": _("{prompt} {answer}."),
    "upgrades-pooled": _("The upgrades under “{text}” are in the pool."),
    "judged-as-party": _("Judged as a {play} party of size {size}."),
    "judged-as-roster": _("Judged as a {play} roster of size {size}."),
    # Uploaded files.
    "file-too-large": _("The file is larger than the limit of {megabytes} MB."),
    "batch-full": _("One drop takes {limit} lists and 64 MB. From here on, none was taken."),
    "zip-too-many-entries": _("It holds too many files; the limit is {limit}."),
    "zip-too-many-files": _("It holds {count} files; the limit is {limit}."),
    "zip-damaged": _("The zip is damaged."),
    "zip-too-large": _("It unpacks to more than the limit of 64 MB."),
    "zip-empty": _("The zip holds no files."),
    "zip-encrypted": _("It needs a password. Unpack the zip and drop the file itself."),
    "zip-unsupported-method": _("It is packed by an unusual method. Drop the file itself."),
    "zip-nested": _("A zip inside a zip is not opened. Drop it by itself."),
    "zip-member-damaged": _("It is damaged inside the zip."),
    "sheet-without-players": _("This sheet names no players. It was not read."),
    "zip-name-encoding": _(
        "The zip does not say how its names are encoded, so this one was read as {encoding}. "
        "If it is misspelt, rename the entry."
    ),
}


def make_message(code: str, /, **params: MessageParam) -> Message:
    return Message(code, params, TEMPLATES[code])


def serialize_message(value: object) -> Any:
    """Return a `Message` as the JSON object `{"code", "params"}`, and any other `value` as is."""
    if not isinstance(value, Message):
        return value
    params = {name: serialize_message(param) for name, param in value.params.items()}
    return {"code": value.code, "params": params}


def deserialize_message(data: Any) -> Any:
    """Reverse `serialize_message` for stored `data`. An unknown message becomes its bare code."""
    if not isinstance(data, dict):
        return data
    return parse_message(data["code"], data["params"]) or str(data["code"])


def parse_message(code: object, params: object, depth: int = 0) -> Message | None:
    """Return the message for untrusted JSON data, or None unless `params` fit a known `code`."""
    if not (isinstance(code, str) and code in TEMPLATES and isinstance(params, dict)):
        return None
    parsed_params: dict[str, MessageParam] = {}
    for name, value in params.items():
        if isinstance(value, dict) and depth < _MAX_NESTING_DEPTH:
            value = parse_message(value.get("code"), value.get("params"), depth + 1)
        if not isinstance(value, Message | str | int):
            return None
        parsed_params[name] = value
    message = Message(code, parsed_params, TEMPLATES[code])
    try:
        str(message)
    except (KeyError, ValueError):  # a missing parameter, or an integer too long to print
        return None
    return message
