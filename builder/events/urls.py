from django.urls import URLPattern, URLResolver, include, path

from builder.events.views import dashboard as dashboard_views
from builder.events.views import entries as entry_views
from builder.events.views import exports, invitations
from builder.events.views import public as public_views
from builder.events.views import settings as settings_views
from builder.events.views import submissions as submission_views
from builder.events.views import uploads as upload_views
from builder.guards.ratelimit import IMPORTS, PRINTS, SIGN_UPS, apply_rate_limit

_entry_patterns = [
    path("rule", entry_views.submit_ruling, name="rule"),
    path("confirm", entry_views.confirm_entry_list, name="confirm"),
    path("undo", entry_views.undo_confirmation, name="undo"),
    path("change", entry_views.apply_entry_action, name="change"),
    path("replace", apply_rate_limit(IMPORTS, entry_views.replace_entry_list), name="entry_read"),
    path("lists/<int:number>/show", entry_views.reveal_party_as_organiser, name="entry_show"),
    path(
        "lists/<int:number>/sheet.pdf",
        apply_rate_limit(PRINTS, exports.download_entry_sheet),
        name="entry_pdf",
    ),
]
_event_patterns: list[URLPattern | URLResolver] = [
    path("settings", settings_views.edit_event_settings, name="settings"),
    path("judges", settings_views.edit_judges, name="judges"),
    path("delete", settings_views.delete_event, name="delete"),
    path("reveal", settings_views.confirm_event_reveal, name="reveal"),
    path("rounds/<int:number>/show", settings_views.confirm_round_reveal, name="show_round"),
    path("invite", dashboard_views.show_invitation, name="invite"),
    path("invite/new", settings_views.rotate_invitation, name="new_invitation"),
    path("poster.pdf", apply_rate_limit(PRINTS, exports.download_poster), name="poster_pdf"),
    path("expected", dashboard_views.edit_expected_players, name="expected"),
    path("check-in", dashboard_views.edit_attendance, name="attendance"),
    path("accept", dashboard_views.accept_lists, name="accept"),
    path("remove", dashboard_views.handle_bulk_removal, name="remove"),
    path("walk-in", apply_rate_limit(IMPORTS, entry_views.add_walk_in), name="walk_in_read"),
    path("entries/<slug:entry>", entry_views.show_entry, name="entry"),
    path("entries/<slug:entry>/", include(_entry_patterns)),
    path("files", apply_rate_limit(IMPORTS, upload_views.upload_batch_files), name="drop_read"),
    path("files/<slug:batch>", upload_views.show_batch_progress, name="batch"),
    path(
        "files/<slug:batch>/step",
        apply_rate_limit(IMPORTS, upload_views.advance_batch),
        name="batch_read",
    ),
    path("queue", upload_views.open_upload_queue, name="queue"),
    path(
        "queue/<int:upload_id>",
        apply_rate_limit(IMPORTS, upload_views.handle_queued_upload),
        name="queued_upload",
    ),
    path("queue/<int:upload_id>/file", upload_views.download_queued_upload, name="queued_file"),
    path("scan", apply_rate_limit(IMPORTS, dashboard_views.scan_sheet), name="scan_read"),
    path("compare", dashboard_views.show_sheet_comparison, name="compare"),
    path("export", exports.show_event_exports, name="exports"),
    path("entries.<slug:extension>", exports.download_event_export, name="export"),
    path(
        "check-in.pdf",
        apply_rate_limit(PRINTS, exports.download_check_in_sheet),
        name="check_in_pdf",
    ),
    path("bundles", exports.start_bundle, name="start_bundle"),
    path("bundles/<slug:bundle>", exports.show_bundle_progress, name="bundle"),
    path(
        "bundles/<slug:bundle>/step",
        apply_rate_limit(PRINTS, exports.advance_bundle),
        name="bundle_step_pdf",
    ),
    path(
        "bundles/<slug:bundle>/lists.pdf",
        apply_rate_limit(PRINTS, exports.download_bundle),
        name="bundle_pdf",
    ),
    path("tables", settings_views.edit_table_plan, name="tables"),
    path(
        "tables.pdf",
        apply_rate_limit(PRINTS, settings_views.download_table_sheets),
        name="tables_pdf",
    ),
    path("lists", public_views.show_public_lists, name="public"),
    path("lists/<slug:entry>", public_views.show_public_entry, name="public_entry"),
]
# List 0 is the entry's main list. Higher numbers are the rounds' parties.
_private_link_patterns = [
    path("withdraw", submission_views.withdraw_own_entry, name="withdraw"),
    path("lists/<int:number>", submission_views.start_submission, name="bring"),
    path(
        "lists/<int:number>/read",
        apply_rate_limit(IMPORTS, submission_views.parse_submission),
        name="bring_read",
    ),
    path("lists/<int:number>/build", submission_views.open_submission_editor, name="bring_build"),
    path("lists/<int:number>/hand-in", submission_views.confirm_submission, name="bring_submit"),
    path("lists/<int:number>/show", submission_views.reveal_party_as_player, name="receipt_show"),
    path(
        "lists/<int:number>/sheet.pdf",
        apply_rate_limit(PRINTS, submission_views.download_own_sheet),
        name="receipt_pdf",
    ),
]

app_name = "events"
urlpatterns = [
    path("events", settings_views.show_event_list, name="list"),
    path("events/new", settings_views.add_event, name="new"),
    path("events/<slug:key>", dashboard_views.show_dashboard, name="dashboard"),
    path("events/<slug:key>/", include(_event_patterns)),
    path("join/<slug:invitation>", submission_views.start_submission, name="join"),
    path(
        "join/<slug:invitation>/picture.png",
        apply_rate_limit(PRINTS, invitations.show_invitation_picture),
        name="join_picture",
    ),
    path(
        "join/<slug:invitation>/sign-up",
        apply_rate_limit(SIGN_UPS, submission_views.sign_up_for_event),
        name="sign_up",
    ),
    path(
        "join/<slug:invitation>/read",
        apply_rate_limit(IMPORTS, submission_views.parse_submission),
        name="join_read",
    ),
    path(
        "join/<slug:invitation>/build", submission_views.open_submission_editor, name="join_build"
    ),
    path("join/<slug:invitation>/hand-in", submission_views.confirm_submission, name="join_submit"),
    path("entry/<slug:token>", submission_views.redeem_single_use_link, name="single_use_link"),
    path("receipt/<slug:receipt>", submission_views.show_private_entry, name="receipt"),
    path("receipt/<slug:receipt>/", include(_private_link_patterns)),
]
