"""The secret key that an installation generates on its first run."""

import os
import secrets
import tempfile
from pathlib import Path

from filelock import FileLock


def get_or_create_secret_key(path: Path) -> str:
    if not path.exists():
        # The lock gives concurrent processes the same key, and the rename makes the write atomic.
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                with tempfile.NamedTemporaryFile(
                    "w", dir=path.parent, delete=False
                ) as temporary_file:
                    temporary_file.write(secrets.token_urlsafe(50))
                    temporary_file.flush()
                    os.fsync(temporary_file.fileno())  # or a power cut could leave the file empty
                Path(temporary_file.name).replace(path)
    return path.read_text().strip()
