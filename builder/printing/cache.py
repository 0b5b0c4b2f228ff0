"""A disk cache of rendered PDFs, keyed by a hash of their inputs and shared by all workers."""

import hashlib
import os
import secrets
import subprocess
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from django.conf import settings

MAX_BYTES = 256 * 2**20
# One directory per first hex digit, each with an equal share of `MAX_BYTES`, so that a write scans
# only one directory.
BUCKET_COUNT = 16
PUBLIC_SUFFIX = ".public"


def get_or_render_pdf(
    cache_key: object, render: Callable[[], bytes], *, is_public: bool = False
) -> bytes:
    """Return the PDF that is cached under `cache_key`, calling `render` on a miss.

    The `repr` of `cache_key` must contain everything that `render` depends on. A PDF may contain a
    name or other user text, unless `is_public` states that it comes from the catalogue alone. Only
    public PDFs survive `evict_personal_pdfs`. The JPEG previews of PDFs are cached here too.
    """
    personal_path = get_cache_path(cache_key)
    public_path = personal_path.with_suffix(PUBLIC_SUFFIX)
    path = public_path if is_public else personal_path
    for candidate in dict.fromkeys((public_path, path)):
        with suppress(OSError):
            stored = candidate.read_bytes()
            if stored[4:] and stored[:4] == _compute_crc(stored[4:]):
                os.utime(candidate)
                return stored[4:]
    data = render()
    # A full or read-only disk only makes printing slower.
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary_path = path.with_suffix(f".{secrets.token_hex(4)}")
        try:
            temporary_path.write_bytes(_compute_crc(data) + data)
            temporary_path.replace(path)
        finally:
            # A partial file would use up the remaining disk space.
            temporary_path.unlink(missing_ok=True)
        _evict_oldest_files(path.parent)
    return data


def evict_personal_pdfs(idle_seconds: float = 0) -> None:
    """Delete the cached PDFs that may contain user text and have been unused for `idle_seconds`.

    Those are the PDFs cached without `is_public`. With the default of 0, all of them are deleted.
    """
    cutoff = time.time() - idle_seconds
    for path in get_cache_directory().glob("*/*"):
        with suppress(OSError):  # another worker may be deleting too
            is_idle = not idle_seconds or path.stat().st_mtime <= cutoff
            if is_idle and path.suffix != PUBLIC_SUFFIX:
                path.unlink()


def get_cache_directory() -> Path:
    return Path(settings.DATA_DIR) / "cache" / "printing"


def get_cache_path(cache_key: object) -> Path:
    digest = hashlib.sha256(_compute_renderer_digest() + ascii(cache_key).encode()).hexdigest()
    return get_cache_directory() / digest[0] / digest


def _compute_crc(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)


def _evict_oldest_files(bucket: Path) -> None:
    """Delete the least recently used files of `bucket`, a subdirectory of the cache.

    The remaining files take at most `MAX_BYTES // BUCKET_COUNT` bytes.
    """
    entries = []
    for entry in os.scandir(bucket):
        with suppress(FileNotFoundError):  # Another worker may be evicting too.
            entries.append((entry.stat().st_mtime_ns, entry.stat().st_size, entry.path))
    remaining_bytes = MAX_BYTES // BUCKET_COUNT
    for _, size, path in sorted(entries, reverse=True):
        remaining_bytes -= size
        if remaining_bytes < 0:
            Path(path).unlink(missing_ok=True)


@cache
def _compute_renderer_digest() -> bytes:
    """Return a digest of the printing code, templates, CSS, library versions and font paths.

    It is computed once per process. It is part of every cache key, so that no release serves
    another release's PDFs.
    """
    package_directory = Path(__file__).parent
    template_directory = Path(settings.EDITIONS_DIR).parent / "templates" / "printing"
    files = [
        *package_directory.rglob("*.py"),
        *package_directory.glob("static/*/*.css"),
        *template_directory.glob("*.html"),
    ]
    for pattern in ("heraldry/*.py", "heraldry/*.svg", "static/*/patterns/*.svg"):
        files += (package_directory.parent / "catalogue").glob(pattern)
    content = b"".join(file.read_bytes() for file in sorted(files))
    versions = version("weasyprint") + version("reportlab")
    return hashlib.sha256(content + versions.encode() + _list_fonts()).digest()


def _list_fonts() -> bytes:
    """Return the sorted paths of the system's fonts, one a line, or b"" without `fc-list`.

    They affect cache keys, because a PDF shows a box for each character that no installed font has.
    """
    try:
        listing = subprocess.run(["fc-list", ":", "file"], capture_output=True, check=False).stdout
    except OSError:  # fontconfig's programs are not installed
        return b""
    return b"\n".join(sorted(listing.splitlines()))
