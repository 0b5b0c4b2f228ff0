"""Scripts and stylesheets support Safari 15.4. Versions are from MDN's compatibility data."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
NEWER_JS_FEATURES = {
    r"AbortSignal\.(timeout|any)": "16",
    r"new FormData\([^(),]+,": "16.4",
    r"\.(toSorted|toReversed|toSpliced|showPicker)\(": "16",
    r"\(\?<[=!]|\bstatic \{|Array\.fromAsync": "16.4",
    r"\.(showPopover|togglePopover)\(|URL\.canParse": "17",
    r"(Object|Map)\.groupBy|Promise\.withResolvers|\.checkVisibility\(": "17.4",
    r"URL\.parse\(|startViewTransition|requestIdleCallback": "18",
}
NEWER_CSS_FEATURES = {
    r"@container|\bsubgrid\b": "16",
    r"color-mix\(": "16.2",
    r"@media[^{]*[<>]|@property|\dr?lh\b": "16.4",
    r"(?m)^\s*&|:user-(in)?valid": "16.5",
    r"light-dark\(|@starting-style|@scope": "17.5",
}


def strip_comments_and_supports_blocks(text):
    """Return `text` without comments and `@supports` blocks, which an older browser skips."""
    return re.sub(r"(?ms)^@supports.*?^}|/\*.*?\*/|(?:^|\s)// [^\n]*", "", text)


@pytest.mark.parametrize(
    ("suffix", "newer_features"), [("js", NEWER_JS_FEATURES), ("css", NEWER_CSS_FEATURES)]
)
def test_nothing_needs_a_later_safari(suffix, newer_features):
    files = [*ROOT.glob(f"builder/*/static/**/*.{suffix}"), *ROOT.glob(f"templates/**/*.{suffix}")]
    assert len(files) > 10
    violations = [
        f"{path.relative_to(ROOT)}: {match[0]} needs Safari {version}"
        for path in files
        for pattern, version in newer_features.items()
        if (match := re.search(pattern, strip_comments_and_supports_blocks(path.read_text())))
    ]
    assert violations == []
