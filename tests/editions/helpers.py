"""Submit a page's form as a browser would."""

from lxml import html


def get_form_fields(page):
    fields = {}
    for name, value in html.fromstring(page.text).xpath("//main//form")[0].form_values():
        fields.setdefault(name, []).append(value)
    return fields


def submit_page_form(client, page, **changes):
    return client.post(page.request["PATH_INFO"], get_form_fields(page) | changes, follow=True)
