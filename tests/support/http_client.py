"""An HTTP client that keeps cookies and posts forms as a browser does."""

import re
from dataclasses import dataclass
from email.message import Message
from http.client import HTTPConnection, HTTPSConnection
from http.cookies import SimpleCookie
from urllib.parse import urlencode, urlsplit

EVENT_FORM_DATA = {
    **{"name": "Spring Cup", "date": "2099-03-06", "deadline": "2099-03-05T18:00", "rounds": 3},
    **{"time_zone": "UTC", "edition": "2026-08", "play": "rivalry", "kind": "party"},
    **{"party_size": 85, "roster_size": 125},
}


@dataclass
class ClientResponse:
    status: int
    headers: Message
    body: bytes

    @property
    def text(self):
        return self.body.decode()


class HttpClient:
    def __init__(self, url, cookies=(), ssl_context=None):
        self.url, self.ssl_context = url.rstrip("/"), ssl_context
        self.cookies = {"csrftoken": "x" * 32} | dict(cookies)

    def copy_for_url(self, url):
        """Return a client for the server at `url`, with the same cookies."""
        return HttpClient(url, self.cookies)

    def get(self, path, headers=()):
        return self.send_request("GET", path, None, headers)

    def post(self, path, headers=(), **form):
        default_headers = {
            "Content-Type": "application/x-www-form-urlencoded",
            "Origin": self.url,
            "X-CSRFToken": self.cookies["csrftoken"],
        }
        return self.send_request("POST", path, urlencode(form), default_headers | dict(headers))

    def upload_file(self, path, field, content):
        part_header = (
            f'--cut\r\nContent-Disposition: form-data; name="{field}"; filename="list"\r\n\r\n'
        )
        default_headers = {
            "Content-Type": "multipart/form-data; boundary=cut",
            "X-CSRFToken": self.cookies["csrftoken"],
        }
        return self.send_request(
            "POST", path, part_header.encode() + content + b"\r\n--cut--\r\n", default_headers
        )

    def send_request(self, method, path, body, headers=()):
        cookies = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        host = urlsplit(self.url).netloc
        if self.ssl_context:
            connection = HTTPSConnection(host, timeout=120, context=self.ssl_context)
        else:
            connection = HTTPConnection(host, timeout=120)
        try:
            connection.request(method, path, body, {"Cookie": cookies} | dict(headers))
            response = connection.getresponse()
            for header in response.headers.get_all("Set-Cookie", []):
                self.cookies |= {
                    name: morsel.value for name, morsel in SimpleCookie(header).items()
                }
            return ClientResponse(response.status, response.headers, response.read())
        finally:
            connection.close()

    def start_party(self):
        """Create a party, and return the path of its editor."""
        return self.post("/parties/new", faction="coalition-of-thenion").headers["Location"]

    def get_revision(self, editor_path):
        return int(re.search(r'name="revision" value="(\d+)"', self.get(editor_path).text)[1])

    def post_change(self, editor_path, revision, action, **fields):
        headers = {"X-Builder": "1"}
        return self.post(
            f"{editor_path}/change", headers, revision=revision, action=action, **fields
        )

    def sign_up(self, name):
        password = "three silent lanterns"
        return self.post("/account/signup", username=name, password1=password, password2=password)
