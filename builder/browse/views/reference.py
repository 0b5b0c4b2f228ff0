"""Views for Look up (the term search), the rules reference, party rules and data sources."""

from dataclasses import dataclass

from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from builder.browse.features import detect_edition_features, resolve_feature_markup
from builder.browse.forms import BrowseFilterForm, build_kind_menu
from builder.browse.search import LOOKUP_KIND_LABELS, build_lookup_index, search_lookup_records
from builder.browse.selectors import list_gameplay_topics
from builder.browse.shortcuts import get_requested_catalogue, render_catalogue_page
from builder.catalogue.cache import get_catalogue, list_published_editions
from builder.printing.cache import get_or_render_pdf
from builder.printing.options import get_card_options
from builder.printing.pdf import build_pdf_response, render_template_pdf
from builder.printing.views import wrap_print_view
from rules import Catalogue
from rules.effects import Discount, TradeIn
from rules.mustering.draft import find_choice_effect
from rules.records import DataNote
from rules.rulebook import RULES, RULINGS

NOTE_KIND_HEADINGS = {
    "source": "Sources",
    "dispute": "Where the documents disagree",
    "doubt": "Doubts",
}


@require_safe
def show_lookup(request: HttpRequest) -> HttpResponse:
    catalogue = get_requested_catalogue(request)
    menus = {
        "kind": build_kind_menu(
            LOOKUP_KIND_LABELS, {entry.kind for entry in build_lookup_index(catalogue)}
        )
    }
    filters = BrowseFilterForm(request.GET, "Search rules, abilities, spells, items", menus)
    records = [
        entry
        for entry in build_lookup_index(catalogue)
        # The other kinds have their own pages, and appear here only in search results.
        if filters.matches_filter("kind", entry.kind)
        and (filters.search_terms or entry.kind in LOOKUP_KIND_LABELS)
    ]
    context = {
        "filters": filters,
        "rows": search_lookup_records(records, filters.get_value("q")),
        "has_reference": bool(list_gameplay_topics(catalogue)),
    }
    return render_catalogue_page(
        request, "browse/lookup.html", catalogue, context, filters.status_code
    )


@require_safe
def show_reference(request: HttpRequest) -> HttpResponse:
    catalogue = get_requested_catalogue(request)
    return render_catalogue_page(
        request, "browse/reference.html", catalogue, {"topics": list_gameplay_topics(catalogue)}
    )


@wrap_print_view
def download_reference(request: HttpRequest) -> HttpResponse:
    catalogue = get_requested_catalogue(request)
    topics = list_gameplay_topics(catalogue)
    if not topics:
        raise Http404(f"Edition {catalogue.edition.id} has no reference.")
    paper = get_card_options(request).paper
    context = {"topics": topics, "edition": catalogue.edition, "paper": paper}
    data = get_or_render_pdf(
        context, lambda: render_template_pdf("printing/reference.html", context), is_public=True
    )
    return build_pdf_response(data, f"Reference {catalogue.edition.id}")


@require_safe
def show_party_rules(request: HttpRequest) -> HttpResponse:
    catalogue = get_requested_catalogue(request)
    edition, upgrades = catalogue.edition, catalogue.upgrades.values()
    features = detect_edition_features(catalogue)
    rulings = {
        key: ruling.text
        for key, ruling in RULINGS.items()
        if features.issuperset(ruling.required_features)
    }
    slots = f"{edition.slots} upgrade{'' if edition.slots == 1 else 's'}"
    topics: dict[str, list[dict[str, object]]] = {}
    for code, rule in RULES.items():
        if rule.required_feature and rule.required_feature not in features:
            continue
        text = resolve_feature_markup(rule.explanation, features).format(
            max_models=edition.max_models, slots=slots
        )
        topics.setdefault(rule.topic, []).append(
            {
                "code": code,
                "text": text,
                "warning": rule.severity == "warning",
                "heading": rule.heading,
                "rulings": [rulings[key] for key in rule.rulings if key in rulings],
            }
        )
    context: dict[str, object] = {
        "features": features,
        "topics": topics.items(),
        "rulings": rulings.items(),
        "price_modifying_upgrades": [
            upgrade
            for upgrade in upgrades
            if any(isinstance(effect, Discount | TradeIn) for effect in upgrade.effects)
        ],
        "upgrades_with_choices": [
            upgrade for upgrade in upgrades if find_choice_effect(upgrade.effects)
        ],
        "profiles_with_choices": [
            profile
            for profile in catalogue.profiles.values()
            if find_choice_effect(profile.effects)
        ],
    }
    return render_catalogue_page(request, "browse/rules.html", catalogue, context)


@dataclass(frozen=True)
class DataNoteEntry:
    note: DataNote
    # The names of the note's records, except those in the note's own name.
    names: list[str]
    is_inherited: bool  # Identical to a note in an official edition.


@require_safe
def show_data_sources(request: HttpRequest) -> HttpResponse:
    catalogue = get_requested_catalogue(request)
    editions = (
        {} if catalogue.edition.official else {row.id: row for row in list_published_editions()}
    )
    official_notes = {
        note
        for edition in editions.values()
        if edition.official
        for note in get_catalogue(edition.id).data_notes.values()
    }
    notes = _list_applicable_notes(catalogue, official_notes)
    context: dict[str, object] = {
        "features": detect_edition_features(catalogue),
        "base": editions and editions.get(editions[catalogue.edition.id].extends),
        "has_inherited_notes": any(entry.is_inherited for entry in notes),
        "sections": [
            (kind, heading, section_notes)
            for kind, heading in NOTE_KIND_HEADINGS.items()
            if (section_notes := [entry for entry in notes if entry.note.kind == kind])
        ],
    }
    return render_catalogue_page(request, "browse/data.html", catalogue, context)


def _list_applicable_notes(
    catalogue: Catalogue, official_notes: set[DataNote]
) -> list[DataNoteEntry]:
    """Return the data notes of `catalogue`: remarks on its data's sources, doubts and disputes.

    Those that are also in `official_notes` come last, with `is_inherited` set. A note about
    specific records is omitted if the edition has none of them.
    """
    notes = []
    for note in catalogue.data_notes.values():
        names = dict.fromkeys(record.name for record in catalogue.get_note_subjects(note).values())
        if names or not note.about:
            extra_names = [name for name in names if name not in note.name]
            notes.append(DataNoteEntry(note, extra_names, note in official_notes))
    return sorted(notes, key=lambda entry: entry.is_inherited)
