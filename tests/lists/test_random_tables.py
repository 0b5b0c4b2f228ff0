"""No randomly formatted table validates as a different party."""

import csv
import io
import random

from rules import validate
from tests.support.parties import HELIAN, make_model, make_party

PROFILES = ["Citadel Guard", "Flameshaper", "Expeditionary Hierophant"]
UPGRADES = ["Pouch", "First Aid", "Lucky Charm"]
# Headings for each column: four that the parser knows, then one that it may not.
HEADINGS = {
    "model": ["Unit", "Modell", "Figurine", "Модель", "Model"],
    "count": ["Qty", "Cantidad", "Ilość", "Кол-во", "Quantità"],
    "leader": ["Leader", "Anführer", "Líder", "Dowódca", "Capo"],
    "upgrades": ["Upgrades", "Mejoras", "Équipement", "Ulepszenia", "Notes"],
}


def make_id(name):
    return name.lower().replace(" ", "-")


def make_random_table(rng, *, is_simple):
    """Return an encoded table and the party that it describes."""
    columns = rng.sample(list(HEADINGS), len(HEADINGS))
    rows = [[rng.choice(HEADINGS[column][: 4 if is_simple else 5]) for column in columns]]
    models = []
    for index, name in enumerate(rng.sample(PROFILES, rng.randint(1, 3))):
        count, upgrades = rng.randint(1, 4) if index else 1, rng.sample(UPGRADES, rng.randint(0, 2))
        models += [make_model(make_id(name), *map(make_id, upgrades), leader=not index)] * count
        counts = [f"{count}", f"{count}x", f"{count},0", f"={count}", f"about {count}"]
        marks = ["", "no", "-"] if index else ["x", "ja", "TRUE", "boss"][: 3 if is_simple else 4]
        cells = {
            "model": rng.choice([name, name.lower(), f" {name} "]),
            "count": rng.choice(counts[: 3 if is_simple else 5]),
            "leader": rng.choice(marks),
            "upgrades": rng.choice([", ", "; ", " + ", "\n"]).join(upgrades),
        }
        rows.append([cells[column] for column in columns])
    text = io.StringIO()
    csv.writer(text, delimiter=rng.choice(",;\t")).writerows([[]] * rng.randint(0, 2) + rows)
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16"])
    return text.getvalue().encode(encoding), make_party(HELIAN, *models)


def test_simple_table_parses_without_questions(parse_input):
    rng = random.Random(1)
    for data, expected in (make_random_table(rng, is_simple=True) for _ in range(100)):
        assert parse_input(data).party == expected, data


def test_irregular_table_never_validates_as_different_party(parse_input, catalogue):
    rng = random.Random(2)
    for data, expected in (make_random_table(rng, is_simple=False) for _ in range(200)):
        actual = parse_input(data).party
        assert actual == expected or not validate(actual, catalogue).legal, data
