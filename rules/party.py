"""The party as plain data, legal or not, with its open questions and their amendments.

An amendment is the change that an answer makes. It addresses models by tag, never by index, so it
stays valid while the party changes. `rules.amendments` applies it.
"""

import hashlib
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from rules.messages import MessageContent

PlayFormat = Literal["rivalry", "guildsworn"]
PartyKind = Literal["party", "roster"]
# A document's `x-` extension keys, preserved unchanged for the tool that wrote them.
ExtensionData = tuple[tuple[str, Any], ...]


@dataclass(frozen=True, slots=True)
class Purchase:
    """One copy of an upgrade, on a model or in the pool."""

    upgrade: str
    choices: tuple[str, ...] = ()
    extra: ExtensionData = field(default=(), hash=False)


@dataclass(frozen=True, slots=True)
class Model:
    """One copy of a profile in a party, with the player's mount, choices and upgrades for it."""

    profile: str
    mount: str | None = None
    leader: bool = False
    nickname: str = ""
    choices: tuple[str, ...] = ()
    upgrades: tuple[Purchase, ...] = ()
    extra: ExtensionData = field(default=(), hash=False)
    # A stable identifier for the editor. No rule reads it and no format writes it.
    key: str = field(default="", compare=False)
    # The identifier by which amendments address this model. Copies from one list line share a tag.
    tag: str = field(default="", compare=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class Party:
    edition: str
    size: int
    faction: str | None = None
    play: PlayFormat = "rivalry"
    kind: PartyKind = "party"
    models: tuple[Model, ...] = ()
    pool: tuple[Purchase, ...] = ()
    name: str = ""
    player: str = ""
    notes: str = ""
    extra: ExtensionData = field(default=(), hash=False)
    questions: tuple["Question", ...] = ()
    # Ids of the Quests that the party is built for. No rule reads them.
    quests: tuple[str, ...] = ()

    @property
    def purchases(self) -> tuple[Purchase, ...]:
        """Every copy of every upgrade, assigned or not."""
        return (*[purchase for model in self.models for purchase in model.upgrades], *self.pool)


def strip_hidden(party: Party) -> Party:
    """Return `party` without the stored data that does not apply to its `kind` and `play`.

    In a roster, clear the Leader and all choices, and move every upgrade to the pool. In
    Guildsworn, set `faction` to None. That data is stored so that the party can be switched back,
    and must be left out of exports.
    """
    if party.play == "guildsworn" and party.faction is not None:
        party = replace(party, faction=None)
    if party.kind == "party":
        return party
    models = tuple(replace(model, leader=False, choices=(), upgrades=()) for model in party.models)
    pool = tuple(replace(purchase, choices=()) for purchase in party.purchases)
    return replace(party, models=models, pool=pool)


def strip_private(party: Party) -> Party:
    """Return `party` for sharing: with empty `notes`, and after `strip_hidden`."""
    return replace(strip_hidden(party), notes="")


def strip_extra(party: Party) -> Party:
    """Return `party` with `extra` cleared on itself, its models and all of its purchases.

    `extra` holds the `x-` extension keys that other tools wrote in the party's JSON document.
    """

    def strip_purchases(purchases: tuple[Purchase, ...]) -> tuple[Purchase, ...]:
        return tuple(replace(purchase, extra=()) for purchase in purchases)

    models = tuple(
        replace(model, extra=(), upgrades=strip_purchases(model.upgrades)) for model in party.models
    )
    return replace(party, extra=(), models=models, pool=strip_purchases(party.pool))


def normalize_party(party: Party) -> Party:
    """Return `party` as the rules evaluate it: unchanged, unless it is a roster.

    A roster goes through `strip_hidden`, so it has no Leader and no choices, and all of its
    upgrades are in the pool.
    """
    return party if party.kind == "party" else strip_hidden(party)


class OutdatedAnswerError(LookupError):
    """The question, model or upgrade that an answer refers to is no longer in the party."""


@dataclass(frozen=True, slots=True)
class AddModels:
    """Amendment: append `models` to the party."""

    models: tuple[Model, ...]


@dataclass(frozen=True, slots=True)
class SetCount:
    """Amendment: add or remove models until exactly `count` have `Model.tag` equal to `tag`.

    New models copy the last one with `tag`, except for `leader`, `nickname` and `key`. Surplus
    models are removed from the end, the Leader last; a `count` of 0 removes all.
    """

    tag: str
    count: int


@dataclass(frozen=True, slots=True)
class SetProfile:
    """Amendment: give `profile` to every model with `tag`."""

    tag: str
    profile: str


@dataclass(frozen=True, slots=True)
class SetChoices:
    """Amendment: give `choices` to every model with `tag`, or to its copies of `upgrade`."""

    tag: str
    choices: tuple[str, ...]
    upgrade: str | None = None


@dataclass(frozen=True, slots=True)
class SetMount:
    """Amendment: give `mount` to the first model with `tag` whose mount differs, or all if `each`.

    A `mount` of None removes the mount.
    """

    tag: str
    mount: str | None
    each: bool = False


@dataclass(frozen=True, slots=True)
class SetLeader:
    """Amendment: make the first model with `tag` the only Leader."""

    tag: str


@dataclass(frozen=True, slots=True)
class AddUpgrade:
    """Amendment: add one copy of `upgrade` to the model with `tag` that has the fewest of it.

    If `each`, add one to every model with `tag`. If `tag` is None, add one to the pool.
    """

    tag: str | None
    upgrade: str
    choices: tuple[str, ...] = ()
    each: bool = False


@dataclass(frozen=True, slots=True)
class RemoveUpgrade:
    """Amendment: remove one copy of `upgrade` from the last model with `tag` that has it.

    If `each`, remove one from every such model. If `tag` is None, remove one from the pool.
    """

    tag: str | None
    upgrade: str
    each: bool = False


@dataclass(frozen=True, slots=True)
class SetGame:
    """Amendment: set the party's `size`, `play`, `kind` and `faction`, where not None here.

    `faction` without `play` implies Rivalry. If the result is Guildsworn, its faction is cleared.
    """

    size: int | None = None
    play: PlayFormat | None = None
    kind: PartyKind | None = None
    faction: str | None = None


Amendment = (
    AddModels
    | SetCount
    | SetProfile
    | SetChoices
    | SetMount
    | SetLeader
    | AddUpgrade
    | RemoveUpgrade
    | SetGame
)


@dataclass(frozen=True, slots=True)
class Answer:
    content: MessageContent
    amendments: tuple[Amendment, ...] = ()  # empty if the party is correct as parsed

    @property
    def label(self) -> str:
        return str(self.content)


@dataclass(frozen=True, slots=True)
class Question:
    """An ambiguity in a parsed list. It stays on the party until it is answered."""

    line: int | None
    text: str  # the source text of the list
    content: MessageContent
    answers: tuple[Answer, ...] = ()
    extra: ExtensionData = field(default=(), hash=False)
    # Models may be missing from the party, even if every answer is a `SetGame`.
    may_lack_models: bool = False
    # Tells apart a party's questions with equal `line` and `text`. See `number_questions`.
    occurrence: int = field(default=1, compare=False)

    @property
    def message(self) -> str:
        return str(self.content)

    @property
    def id(self) -> str:
        """A hash that identifies the question in its party, whatever its index and language.

        It covers neither `content` nor `answers`, so they may be translated or withdrawn.
        """
        identity = (self.line, self.text, self.occurrence)
        return hashlib.sha256(ascii(identity).encode()).hexdigest()[:12]


def count_profiles(party: Party) -> Counter[str]:
    """Count the copies of each model and mount, by profile id."""
    return Counter(
        record_id
        for model in party.models
        for record_id in (model.profile, model.mount)
        if record_id is not None
    )


def count_upgrades(party: Party) -> Counter[str]:
    return Counter(purchase.upgrade for purchase in party.purchases)
