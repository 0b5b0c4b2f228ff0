import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.http_client import EVENT_FORM_DATA, HttpClient
from tests.support.servers import run_server


@pytest.mark.slow
def test_two_servers_on_one_postgresql_are_one_site(tmp_path, postgresql):
    shared_environment = {"DATABASE_URL": postgresql, "ELDFALL_SECRET_KEY": "one key for both " * 4}
    with (
        run_server(tmp_path / "a", "--workers", "1", **shared_environment) as server_a,
        run_server(tmp_path / "b", "--workers", "1", **shared_environment) as server_b,
    ):
        editor_path = (guest := HttpClient(server_a.url)).start_party()
        (client_b := guest.copy_for_url(server_b.url)).sign_up("Organiser1")
        client_a = client_b.copy_for_url(server_a.url)
        assert "Organiser1" in client_a.get("/account").text

        with ThreadPoolExecutor(6) as pool:  # one change, sent six times at once
            futures = [
                pool.submit(client.post_change, editor_path, 1, "add nightshade")
                for client in (client_a, client_b) * 3
            ]
        assert {future.result().status for future in futures} == {200}
        assert client_b.get_revision(editor_path) == 2

        dashboard_path = client_a.post("/events/new", **EVENT_FORM_DATA).headers["Location"]
        invitation = re.search(r"/join/[\w-]+", client_b.get(f"{dashboard_path}/invite").text)[0]
        for server in (server_a, server_b):
            assert "Spring Cup" in HttpClient(server.url).get(invitation).text

        responses = [
            HttpClient(server.url).post("/account/login", username="Organiser1", password="wrong")
            for server in (server_a, server_b, server_a, server_b, server_a)
        ]
        assert [response.status for response in responses] == [200, 200, 200, 200, 429]
