from django.urls import path

from builder.check.views import links, review
from builder.check.views.links import resolve_code_link, resolve_share_link
from builder.guards.ratelimit import IMPORTS, PRINTS, apply_rate_limit

app_name = "check"
urlpatterns = [
    path("check", apply_rate_limit(IMPORTS, review.check_list), name="form"),
    path("check/answer", apply_rate_limit(IMPORTS, review.submit_review_answer), name="answer"),
    path("check/<slug:key>", review.show_review, name="review"),
    path("l/", resolve_code_link(links.show_linked_party), name="code"),
    path("l/<code>", resolve_code_link(links.show_linked_party), name="code"),
    path("l/<code>/copy", resolve_code_link(links.copy_linked_party), name="copy"),
    path("l/<code>/cards/<int:number>", resolve_code_link(links.show_linked_card), name="card"),
    path(
        "l/<code>/cards.pdf",
        apply_rate_limit(PRINTS, resolve_code_link(links.download_linked_cards)),
        name="cards",
    ),
    path(
        "l/<code>/cards.zip",
        apply_rate_limit(PRINTS, resolve_code_link(links.download_linked_zip)),
        name="cards_zip",
    ),
    path(
        "l/<code>/sheet.pdf",
        apply_rate_limit(PRINTS, resolve_code_link(links.download_linked_sheet)),
        name="sheet",
    ),
    path(
        "l/<code>/play-sheet.pdf",
        apply_rate_limit(PRINTS, resolve_code_link(links.download_linked_play_sheet)),
        name="play",
    ),
    path(
        "l/<code>/print",
        apply_rate_limit(PRINTS, resolve_code_link(links.show_linked_print_options)),
        name="print",
    ),
    path(
        "l/<code>/picture.png",
        apply_rate_limit(PRINTS, resolve_code_link(links.show_linked_picture)),
        name="picture",
    ),
    path("s/", resolve_share_link(links.show_linked_party), name="shared"),
    path("s/<token>", resolve_share_link(links.show_linked_party), name="shared"),
    path("s/<token>/copy", resolve_share_link(links.copy_linked_party), name="copy_shared"),
    path(
        "s/<token>/picture.png",
        apply_rate_limit(PRINTS, resolve_share_link(links.show_linked_picture)),
        name="shared_picture",
    ),
    path(
        "s/<token>/cards.pdf",
        apply_rate_limit(PRINTS, resolve_share_link(links.download_linked_cards)),
        name="shared_cards_pdf",
    ),
    path(
        "s/<token>/cards.zip",
        apply_rate_limit(PRINTS, resolve_share_link(links.download_linked_zip)),
        name="shared_cards_zip",
    ),
    path(
        "s/<token>/sheet.pdf",
        apply_rate_limit(PRINTS, resolve_share_link(links.download_linked_sheet)),
        name="shared_sheet_pdf",
    ),
    path(
        "s/<token>/play-sheet.pdf",
        apply_rate_limit(PRINTS, resolve_share_link(links.download_linked_play_sheet)),
        name="shared_play_pdf",
    ),
    path(
        "s/<token>/print",
        apply_rate_limit(PRINTS, resolve_share_link(links.show_linked_print_options)),
        name="shared_print",
    ),
]
