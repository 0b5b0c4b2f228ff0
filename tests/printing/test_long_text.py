from dataclasses import replace

from builder.printing.pdf import split_long_words
from builder.printing.sheets import build_sheet_content, render_sheet_pdf
from rules.party import Question
from tests.support.pdfs import extract_pdf_text
from tests.support.tournament import STARTER

ZERO_WIDTH_SPACE = "\u200b"


def test_long_word_is_split_without_breaking_an_entity_or_an_attribute():
    image = f'<img src="{"A" * 300}">'
    html = f"{image}<p>{'&lt;' * 320}</p>"
    expected_text = ZERO_WIDTH_SPACE.join(["&lt;" * 32] * 10)
    assert split_long_words(html) == f"{image}<p>{expected_text}</p>"


def test_name_of_the_maximum_length_is_not_split():
    html = f"<p>{'&amp;' * 200}</p>"
    assert split_long_words(html) == html


def add_long_questions(count):
    questions = [Question(line=n + 1, text="W" * 5000, content="Which?") for n in range(count)]
    return replace(STARTER, questions=tuple(questions))


def test_sheet_prints_an_unbroken_question_whole(catalogue):
    assert extract_pdf_text(render_sheet_pdf(add_long_questions(1), catalogue)).count("W") >= 5000


def test_findings_on_a_sheet_have_a_bounded_total_length(catalogue):
    findings = build_sheet_content(add_long_questions(40), catalogue)["findings"]
    assert len(findings) == 40 and sum(len(message) for _, message, _ in findings) <= 20_000
