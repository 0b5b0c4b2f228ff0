"""The form on the "Check a list" review page that changes how a parsed list is validated.

It overrides three fields of the party: `size` (the Game Size, its points limit), `play` (the format
of play, Rivalry or Guildsworn) and `kind` (party or roster). It saves nothing.
"""

from dataclasses import replace
from typing import Any

from django import forms

from builder.catalogue.cache import get_catalogue
from builder.form_errors import DescriptiveForm
from builder.lists.constraints import apply_constraints
from builder.lists.limits import MAX_SIZE
from builder.lists.types import ParseResult
from rules.constraints import PartyConstraints


class GameSettingsForm(DescriptiveForm):
    size = forms.IntegerField(label="Game Size", min_value=1, max_value=MAX_SIZE)
    play = forms.ChoiceField(label="Format")
    kind = forms.ChoiceField(label="List", choices=[("party", "Party"), ("roster", "Roster")])

    def __init__(self, parse_result: ParseResult, data: Any = None) -> None:
        party = parse_result.party
        initial = {"size": party.size, "play": party.play, "kind": party.kind}
        super().__init__(data, initial=initial, label_suffix="")
        self.parse_result = parse_result
        self.edition = get_catalogue(party.edition).edition
        plays = [(play, play.title()) for play in self.edition.plays]
        self.fields["play"] = forms.ChoiceField(label="Format", choices=plays)

    def apply_changes(self) -> ParseResult:
        """Return the parse result with the `size`, `play` and `kind` that the user changed.

        Open questions about the changed fields are removed from its party. If `kind` changes and
        the size was left at the old kind's default, the size becomes the new kind's default. A
        Rivalry party without a faction gets the faction "", so that the review page prompts for
        one.
        """
        changed_values = {name: self.cleaned_data[name] for name in self.changed_data}
        constraints = PartyConstraints(**changed_values)
        parse_result = apply_constraints(self.parse_result, constraints, get_catalogue)
        original_party = self.parse_result.party
        has_default_size = original_party.size == self.edition.get_default_size(original_party.kind)
        if constraints.kind and constraints.size is None and has_default_size:
            size = self.edition.get_default_size(constraints.kind)
            return replace(parse_result, party=replace(parse_result.party, size=size))
        return parse_result
