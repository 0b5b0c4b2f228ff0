"""Log in and sign up through the site's forms."""

PASSWORD = "three silent lanterns"


def log_in(client, name="Player1", password=PASSWORD, address="127.0.0.1", **fields):
    data = {"username": name, "password": password, **fields}
    return client.post("/account/login", data, REMOTE_ADDR=address)


def sign_up(client, name="Player2", password=PASSWORD, **fields):
    data = {"username": name, "password1": password, "password2": password, **fields}
    return client.post("/account/signup", data)


def is_logged_in(client):
    return client.get("/account").status_code == 200
