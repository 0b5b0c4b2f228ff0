"""Compare a parsed party with its entry in an `expected.json` of `tests/lists/samples`."""

from rules import validate
from rules.checksum import compute_checksum


def assert_sample_is_read(party, expected, parse_input, catalogue):
    verdict = validate(party, catalogue)
    error_codes = sorted({finding.code for finding in verdict.errors} - {"unconfirmed-reading"})
    assert (verdict.points.total, party.size) == (expected["total"], expected["size"])
    assert error_codes == expected["errors"]
    typed_list = "\n".join(line for line in expected["lines"] if not line.startswith("~~"))
    assert compute_checksum(party) == compute_checksum(parse_input(typed_list).party)
