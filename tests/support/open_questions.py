"""A legal party of 44 RP, and the same with two open questions."""

import re

from rules import Model, Question
from rules.party import AddModels, AddUpgrade, Answer
from rules.questions import add_questions
from tests.support.parties import SOGA, make_leader, make_model, make_party

PARTY_WITHOUT_QUESTIONS = make_party(
    SOGA, make_leader("clan-champion", tag="0"), make_model("onitaoshi", tag="1")
)
ADD_GUARD_ANSWER = Answer("Add Great Guard", (AddModels((Model("great-guard"),)),))  # 23 RP
ADD_CHARM_ANSWER = Answer("Add Lucky Charm", (AddUpgrade("1", "lucky-charm"),))  # 3 RP
PARTY_WITH_QUESTIONS = add_questions(
    PARTY_WITHOUT_QUESTIONS,
    [
        Question(
            4, "maybe <b>a guard", "Is it in the party?", (ADD_GUARD_ANSWER, Answer("Leave it out"))
        ),
        Question(
            5, "charm for the oni?", "Is it bought?", (ADD_CHARM_ANSWER, Answer("Not bought"))
        ),
    ],
)


def get_button_value(response, label):
    """Return the `value` of the button with `label`."""
    return re.search(rf'value="([^"]*)"[^<>]*>\s*{label}\s*</button', response.text)[1]
