"""The default for seed fields. A released migration imports it from this path."""

import secrets


def new_seed() -> str:
    return secrets.token_hex(8)
