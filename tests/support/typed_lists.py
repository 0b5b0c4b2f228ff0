"""Generate random parties, and format each as a person might type it."""

from collections import Counter
from dataclasses import dataclass, field

from rules import Model, Party, Purchase
from rules.mustering.draft import find_choice_effect
from rules.prices import compute_party_cost

FACTION_LINES = ["{f}", "{f} {n}", "{f}, {n} RP", "{f} ({n} pts)", "Faction: {f}\nSize: {n}"]
FACTION_LINES += ["**{f}** | {n} points", "{f} - {n} puntos", "{f}\nSpielgröße: {n} Punkte"]
FACTION_LINES += ["{f} {n} pkt", "{f}, {n} очков", "Friday list\n{f} {n} RP", "{f}, partie à {n}"]
BULLETS = ["", "", "- ", "* ", "• ", "{i}. ", "{i}) ", "> "]
COUNTS = ["{n}x {m}", "{m} x{n}", "{n} × {m}", "{m} (x{n})", "{m} times {n}", "{n}х {m}"]
COUNTS += ["{m} {n} szt.", "{m} *{n}"]
LEADERS = [" (Leader)", " [L]", " 👑", " - leader", " (líder)", " (Anführer)", " — лидер", ", chef"]
JOINS = [" with ", " + ", " w/ ", ": ", " con ", " mit ", " avec ", "\n    ", "\n  + "]
PRICES = ["", "", " ({})", " [{} pts]", " - {} RP"]
TOTALS = ["", "", "Total: {t}", "Total {t}/{n}", "Razem: {t} pkt", "Итого: {t}"]
CLOSING_LINES = [
    "",
    "",
    "",
    "Thanks!",
    "Good luck, see you on Saturday",
    "Cheers,\nAnna",
    "Gracias",
]
NOISE_WORDS = [
    *("maybe", "later", "dragon", "not", "twice", "old", "new", "or", "swap", "also", "big"),
    *("wolf", "horse", "double", "first", "sword", "lucky", "fire", "guard", "oni"),
    *("?", "~", "❌", "II", "zzz", "vielleicht", "тоже", "again", "extra", "instead", "if", "cut"),
]
# Each of these changes a list's party in a way that the parser must get right or ask about.
AMBIGUOUS_COUNTS = ["{m} ({n})", "{m} {c}", "{m} {u}*{n}", "{n}\ufe0f\u20e3 {m}", "{n} {m}", "{m}s"]
AMBIGUOUS_COUNTS += ["{m} (a few)", "{m} [{c} pts]", "{m} // x{n}", "{m} {n}", "several {m}"]
LATE_ADDITIONS = ["and I have a {m} as well", "oh and a {m}", "Notes: forgot the {m}", "// + {m}"]
LATE_ADDITIONS += ["thanks! PS also one {m}", "edit: {m}", "ach ja, noch ein {m}", "plus {m}"]
RETRACTIONS = ["~{m}~", "{m} ❌", "Sideboard:\n{m}", "maybe {m}", "no {m}", "~~{m}~~"]
RETRACTIONS += ["{m} (not this time)", "Bench: {m}", "was: {m}", "{m}?"]
LATE_UPGRADES = ["Notes: the {m} carries the {u}", "{m} has {u}", "{u} on {m}", "give {m} a {u}"]
LATE_SIZES = ["this is for the {n} point game", "Notes: {n} pts", "wir spielen {n}", "{n} RP"]


@dataclass
class GeneratedEntry:
    profile: object
    copies: int = 1
    leader: bool = False
    mount: object = None
    upgrades: list = field(default_factory=list)

    def list_models(self):
        purchases = tuple(Purchase(upgrade.id) for upgrade in self.upgrades)
        mount = self.mount and self.mount.id
        return [Model(self.profile.id, mount, self.leader, upgrades=purchases)] * self.copies


def make_party_key(party):
    """Return a comparison key for `party` that ignores the order of its models and upgrades."""
    models = Counter(
        (
            model.profile,
            model.mount,
            model.leader,
            tuple(sorted(purchase.upgrade for purchase in model.upgrades)),
        )
        for model in party.models
    )
    return party.faction, party.size, party.play, party.kind, models, party.pool


class TypedListGenerator:
    def __init__(self, random, catalogue):
        self.random, self.catalogue, pick = random, catalogue, random.choice
        self.faction = pick(
            [faction for faction in catalogue.factions.values() if not faction.neutral]
        )
        recruits = [
            profile
            for profile in catalogue.profiles.values()
            if self.faction.id in profile.factions
            and profile.kind == "model"
            and not find_choice_effect(profile.effects)
        ]
        self.upgrades = [
            upgrade
            for upgrade in catalogue.upgrades.values()
            if not find_choice_effect(upgrade.effects)
        ]
        self.unused_profile, *selected_profiles = random.sample(recruits, random.randint(3, 5))
        self.entries = [
            GeneratedEntry(profile, pick([1, 1, 1, 2, 3])) for profile in selected_profiles
        ]
        self.entries[0].copies, self.entries[0].leader = 1, True
        for entry in self.entries:
            entry.upgrades = random.sample(self.upgrades, pick([0, 0, 0, 1, 1, 2]))
            entry.mount = pick([None, catalogue.profiles.get(entry.profile.mount)])
        self.size = pick([60, 85, 85, 100])
        self.bullet, self.count, self.mark, self.join, self.price = map(
            pick, (BULLETS, COUNTS, LEADERS, JOINS, PRICES)
        )

    @property
    def party(self):
        models = tuple(model for entry in self.entries for model in entry.list_models())
        return Party(edition="2026-08", size=self.size, faction=self.faction.id, models=models)

    def generate_plain_text(self):
        total = compute_party_cost(self.party, self.catalogue).total
        footer_lines = [
            self.random.choice(TOTALS).format(t=total, n=self.size),
            self.random.choice(CLOSING_LINES),
        ]
        text = "\n".join(
            [self._format_header(self.size), *self._format_entry_lines(), *footer_lines]
        )
        return self.random.choice([str, str, str.lower, str.upper])(text)

    def generate_ambiguous_text(self):
        """Return a list with one construct that is easy to misparse, and no total to resolve it."""
        pick, last_entry, size = self.random.choice, self.entries[-1], self.size
        variant = pick(["count", "afterthought", "second thought", "upgrade", "size", "each"])
        if variant in ("count", "each"):
            last_entry.upgrades, last_entry.mount = [], None
            last_entry.copies = pick([2, 3, 4]) if variant == "count" else 1
        lines, name = self._format_entry_lines(), last_entry.profile.name
        if variant == "count":
            cost = last_entry.profile.cost
            templates = [form for form in AMBIGUOUS_COUNTS if form != "{m}s" or name[-1] != "s"]
            lines[-1] = pick(templates).format(
                m=name, n=last_entry.copies, u=cost, c=cost * last_entry.copies
            )
        elif variant == "afterthought":
            self.entries.append(GeneratedEntry(self.unused_profile))
            lines.append(pick(LATE_ADDITIONS).format(m=self.unused_profile.name))
        elif variant == "second thought":
            lines.append(pick(RETRACTIONS).format(m=self.unused_profile.name))
        elif variant == "upgrade":
            first_entry, upgrade = self.entries[0], pick(self.upgrades)
            first_entry.upgrades.append(upgrade)
            lines.append(pick(LATE_UPGRADES).format(m=first_entry.profile.name, u=upgrade.name))
        elif variant == "size":
            self.size, size = 60, None
            lines.append(pick(LATE_SIZES).format(n=60))
        else:
            last_entry.upgrades = [pick(self.upgrades)]
            self.entries.append(GeneratedEntry(self.unused_profile, upgrades=last_entry.upgrades))
            form = pick(["{} and {}, each with {}", "{} & {} both with {}", "{}, {} ({} each)"])
            lines[-1] = form.format(name, self.unused_profile.name, last_entry.upgrades[0].name)
        return "\n".join([self._format_header(size), *lines])

    def generate_noisy_text(self):
        lines = "\n".join([self._format_header(self.size), *self._format_entry_lines()]).split("\n")
        for _ in range(self.random.randint(1, 2)):
            index, noise_word = self.random.randrange(len(lines)), self.random.choice(NOISE_WORDS)
            words = lines[index].split(" ")
            words.insert(self.random.randint(0, len(words)), noise_word)
            lines[index] = self.random.choice([" ".join(words), f"{lines[index]}\n{noise_word}"])
        return "\n".join(lines)

    def _format_header(self, size):
        templates = FACTION_LINES[(size != 85) :] if size else FACTION_LINES[:1]
        name = self.random.choice([self.faction.name, self.faction.aliases[0]])
        return self.random.choice(templates).format(f=name, n=size)

    def _format_entry_lines(self):
        lines = []
        for number, entry in enumerate(self.entries, 1):
            name, mount = entry.profile.name, entry.mount
            text = self.count.format(n=entry.copies, m=name) if entry.copies > 1 else name
            text += (f" on {mount.name}" if mount else "") + self.mark * entry.leader
            text += self.price.format(
                (entry.profile.cost + (mount.cost if mount else 0)) * entry.copies
            )
            names = [upgrade.name for upgrade in entry.upgrades]
            text += (
                self.join + (self.join if "\n" in self.join else ", ").join(names) if names else ""
            )
            lines.append(self.bullet.format(i=number) + text)
        return lines
