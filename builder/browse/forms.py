"""The GET form that searches and filters the Profiles, Upgrades and Look up pages."""

from collections.abc import Iterable, Mapping
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext as _

from builder.search_text import MAX_QUERY_LENGTH, normalize_search_text
from rules import Catalogue

Choices = Iterable[tuple[str, str]]


class BrowseFilterForm(forms.Form):
    """A search box `q` and a select field for each of `menus`, bound to `query`.

    `menus` maps a field name to (label, choices). An invalid field shows an error, filters nothing
    and sets `status_code` to 400; the valid fields still apply.
    """

    q = forms.CharField(
        label="Search", required=False, max_length=MAX_QUERY_LENGTH, widget=forms.SearchInput
    )

    def __init__(
        self, query: QueryDict, placeholder: str, menus: Mapping[str, tuple[str, Choices]]
    ) -> None:
        super().__init__(query)
        self.fields["q"].widget.attrs |= {"placeholder": placeholder, "autocomplete": "off"}
        for name, (label, choices) in menus.items():
            self.fields[name] = forms.ChoiceField(
                label=label, choices=list(choices), required=False
            )
        self.status_code = 200 if self.is_valid() else 400
        self.search_terms = normalize_search_text(self.get_value("q")).split()

    def get_value(self, name: str) -> str:
        return str(self.cleaned_data.get(name, ""))

    def matches_filter(self, name: str, *values: Any) -> bool:
        return self.get_value(name) in ("", *values)


def build_faction_menu(catalogue: Catalogue) -> tuple[str, Choices]:
    return _("Faction"), [
        ("", _("All")),
        *((faction.id, faction.name) for faction in catalogue.factions.values()),
    ]


def build_kind_menu(kinds: Mapping[str, Any], present_kinds: set[str]) -> tuple[str, Choices]:
    return _("Kind"), [
        ("", _("Any kind")),
        *(pair for pair in kinds.items() if pair[0] in present_kinds),
    ]
