"""The check that fails a test when a template uses an undefined variable."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from django.http import QueryDict
from django.template import Context, Engine, Template

from tests.support.template_variables import OPTIONAL_DECLARATION, read_optional_variables


class BrokenRecord:
    @property
    def title(self):
        return self.missing


@pytest.fixture
def list_undefined_variables(settings, tmp_path, undefined_variable_collector):
    settings.TEMPLATES = [settings.TEMPLATES[0] | {"DIRS": [tmp_path]}]

    def render_source(source, included_source=""):
        (tmp_path / "page.html").write_text(source)
        (tmp_path / "included.html").write_text(included_source)
        context = {
            "party": SimpleNamespace(name="A"),
            "row": {},
            "empty": None,
            "games": [],
            "query": QueryDict(),
            "broken": BrokenRecord(),
        }
        Engine(dirs=[tmp_path]).render_to_string("page.html", context)
        return undefined_variable_collector.pop_messages()

    return render_source


@pytest.mark.parametrize(
    ("source", "variable"),
    [
        ("{{ missing }}", "missing"),
        ("{{ missing.name }}", "missing"),
        ("{{ party.missing }}", "party.missing"),
        ("{{ row.missing }}", "row.missing"),
        ("{{ missing|default:'none' }}", "missing"),
        ("{% if missing %}{% endif %}", "missing"),
        ("{% if party and not party.missing %}{% endif %}", "party.missing"),
        ("{% if party and broken.title %}{% endif %}", "broken.title"),
        ("{% if party.name|default:missing %}{% endif %}", "missing"),
        ("{% for item in missing %}{% endfor %}", "missing"),
        ("{% with name=party.missing %}{% endwith %}", "party.missing"),
        ("{% include 'included.html' with name=missing %}", "missing"),
        ("{# Optional: party #}{{ party.missing }}", "party.missing"),
    ],
)
def test_undefined_variable_is_reported(list_undefined_variables, source, variable):
    assert list_undefined_variables(source) == [f"page.html:1: `{variable}` is undefined"]


@pytest.mark.parametrize(
    "source",
    [
        "{{ party.name }}{{ empty.name }}{{ games.0.result }}{{ query.page }}",
        "{# Optional: title, row.note #}{{ title.text }}{% if row.note %}{% endif %}",
        "{# A heading. Optional: title. #}{{ title }}",
    ],
)
def test_optional_variable_is_not_reported(list_undefined_variables, source):
    assert list_undefined_variables(source) == []


def test_declaration_does_not_apply_to_included_template(list_undefined_variables):
    source = "{# Optional: title #}{% include 'included.html' %}"
    messages = list_undefined_variables(source, included_source="\n{{ title }}")
    assert messages == ["included.html:2: `title` is undefined"]


def test_template_outside_the_project_is_not_checked(undefined_variable_collector):
    Template("{{ missing }}").render(Context())
    assert undefined_variable_collector.pop_messages() == []


def test_every_optional_variable_is_used_by_its_template(settings):
    unused_variables = []
    for path in Path(settings.TEMPLATES[0]["DIRS"][0]).rglob("*.*"):
        source = OPTIONAL_DECLARATION.sub("", path.read_text(encoding="utf-8"))
        tags = " ".join(re.findall(r"\{[{%].*?[%}]\}", source))
        unused_variables += [
            (path.name, variable)
            for variable in read_optional_variables(path)
            if not re.search(rf"(?<![\w.]){re.escape(variable)}\b", tags)
        ]
    assert unused_variables == []
