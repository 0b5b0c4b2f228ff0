"""Count and read the members of an untrusted zip archive within limits."""

from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

_MEMBER_SIGNATURE = b"PK\x01\x02"


def estimate_member_count(data: bytes) -> int:
    """Return the number of member headers in `data`, which is an archive or a chunk of one.

    Opening it with `ZipFile` would allocate an object per member before any limit is checked.
    """
    return data.count(_MEMBER_SIGNATURE)


def has_bounded_compression(member: ZipInfo) -> bool:
    """Return whether `ZipFile` limits how far a single read of `member` expands."""
    return member.compress_type in (ZIP_STORED, ZIP_DEFLATED)


def read_member(archive: ZipFile, member: ZipInfo, max_bytes: int) -> bytes:
    """Return up to `max_bytes + 1` bytes of `member`, so that the caller can detect an excess.

    The caller must check `has_bounded_compression` first.
    """
    with archive.open(member) as file:
        return file.read(max_bytes + 1)
