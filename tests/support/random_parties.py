"""Seeded random parties of every kind, most of them illegal."""

from rules import Model, Party, Purchase

INVALID_IDS = ["", "{name}", "nobody", "%s", "\0", "ü" * 200]
CHOICES = ["fire", "air", "elder", "any", "x", "armor", "sword", "art-of-sorcery", "{0}"]


def make_random_party(catalogue, rng, max_models=12):
    def pick_id(ids):
        return rng.choice(INVALID_IDS if rng.random() < 0.04 else list(ids))

    def pick_choices():
        return tuple(rng.choices(CHOICES, k=rng.choice([0] * 10 + [1, 1, 2])))

    def pick_purchases():
        count = rng.choice([0, 0, 0, 1, 1, 2, 4])
        return tuple(Purchase(pick_id(catalogue.upgrades), pick_choices()) for _ in range(count))

    models = [
        Model(
            pick_id(catalogue.profiles),
            mount=rng.choice([None] * 12 + ["lupus-rex", pick_id(catalogue.profiles)]),
            leader=rng.random() < 0.25,
            choices=pick_choices(),
            upgrades=pick_purchases(),
        )
        for _ in range(rng.randint(0, max_models))
    ]
    return Party(
        edition=catalogue.edition.id,
        size=rng.choice([60, 85, 125]),
        faction=pick_id(catalogue.factions),
        play=rng.choice(["rivalry", "rivalry", "guildsworn"]),
        kind=rng.choice(["party", "party", "party", "roster"]),
        models=tuple(models),
        pool=pick_purchases(),
    )
