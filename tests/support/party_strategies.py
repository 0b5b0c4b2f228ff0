"""Hypothesis strategies for any party that a document can represent."""

from hypothesis import strategies as st

from builder.lists.matching import get_choice_names
from rules import Model, Party, Purchase

EDGE_CASE_STRINGS = [
    *("Flameshaper", "Pouch", "Leader", "2x", "Total: 5", "Soga", "=1+1", "'=1", '"', "\\", " a "),
    *("a\nb", "\r", "\0", "\u2028", "**a**", "a,Model,Qty", "EF1abcdefgh", "http://a/s/abc", "no"),
    *(
        "armyCharacterList",
        'model="x"',
        "- a",
        "“a”",
        "a;",
        "0",
        "-",
        "Pool",
        "Model",
        "a_",
        "a\tb",
    ),
]
texts = st.one_of(st.just(""), st.sampled_from(EDGE_CASE_STRINGS), st.text(max_size=12))
values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=3,
)
extras = st.dictionaries(texts.map("x-{}".format), values, max_size=2).map(
    lambda extra: tuple(sorted(extra.items()))
)


def make_tuple_strategy(elements, max_size):
    return st.lists(elements, max_size=max_size).map(tuple)


def make_party_strategy(catalogue, *, hostile):
    def make_id_strategy(records):
        known_ids = st.sampled_from(sorted(records))
        return st.one_of(known_ids, known_ids, texts) if hostile else known_ids

    def make_biased_strategy(default_value, other_values):
        return (
            st.one_of(st.just(default_value), st.just(default_value), other_values)
            if hostile
            else st.just(default_value)
        )

    choices, extra = (
        make_biased_strategy(
            (), make_tuple_strategy(make_id_strategy(get_choice_names(catalogue)), 3)
        ),
        make_biased_strategy((), extras),
    )
    purchases = make_tuple_strategy(
        st.builds(Purchase, make_id_strategy(catalogue.upgrades), choices, extra), 3
    )
    recruits = [
        profile.id for profile in catalogue.profiles.values() if hostile or profile.kind == "model"
    ]
    models = st.builds(
        Model,
        make_id_strategy(recruits),
        st.none() | make_id_strategy(catalogue.profiles if hostile else ["lupus-rex"]),
        st.booleans(),
        make_biased_strategy("", texts),
        choices,
        purchases,
        extra,
    )
    sides = st.tuples(
        st.sampled_from(catalogue.edition.plays), make_id_strategy(catalogue.factions)
    )
    return (sides | st.just(("guildsworn", None))).flatmap(
        lambda side: st.builds(
            Party,
            edition=st.just(catalogue.edition.id),
            size=st.integers(1, 1_000_000),
            play=st.just(side[0]),
            faction=st.just(side[1]),
            kind=st.sampled_from(["party", "roster"]),
            models=make_tuple_strategy(models, 4),
            pool=purchases,
            name=make_biased_strategy("Night Hunt", texts),
            player=make_biased_strategy("", texts),
            notes=make_biased_strategy("One line.\nAnother.", texts),
            extra=extra,
        )
    )
