"""Answer a party's questions by label."""

from rules.questions import get_available_answers, resolve_question


def apply_answer_labels(party, *labels):
    """Return `party` with each question, in order, given the answer that has that label."""
    assert len(party.questions) == len(labels), party.questions
    for question, label in zip(party.questions, labels, strict=True):
        numbers_by_label = {
            choice.label: number
            for number, choice in get_available_answers(party, question).items()
        }
        party = resolve_question(party, question.id, numbers_by_label[label])
    return party


def list_profile_ids(party):
    return [model.profile for model in party.models]
