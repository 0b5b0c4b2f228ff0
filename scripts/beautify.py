"""Format stylesheets and scripts. The beautifiers' own commands have no check-only mode."""

import re
import sys
from pathlib import Path

import cssbeautifier
import jsbeautifier

SHARED_OPTIONS = {"indent_size": 2, "end_with_newline": True, "max_preserve_newlines": 2}
CSS_OPTIONS = SHARED_OPTIONS | {"space_around_combinator": True}
JS_OPTIONS = SHARED_OPTIONS | {
    "brace_style": "collapse,preserve-inline",
    "operator_position": "preserve-newline",
}
# The CSS beautifier treats the `~` of `[a~=b]` as a combinator. A browser then drops the rule.
SPLIT_OPERATOR = re.compile(r"[~|^$*<>]\s+=")


def format_file(path: Path) -> str:
    if path.suffix == ".css":
        return cssbeautifier.beautify(path.read_text(), CSS_OPTIONS)
    return jsbeautifier.beautify(path.read_text(), JS_OPTIONS)


def main(check_only: bool) -> int:
    patterns = ("builder/**/*.css", "builder/**/*.js", "templates/**/*.js")
    paths = [path for pattern in patterns for path in Path().glob(pattern)]
    formatted_texts = {path: format_file(path) for path in paths}
    broken_paths = [
        path
        for path in paths
        if path.suffix == ".css" and SPLIT_OPERATOR.search(formatted_texts[path])
    ]
    for path in broken_paths:
        print(
            f"{path}: once formatted, an operator such as ~= is split, which is invalid. "
            "Put the rule between /* beautify ignore:start */ and /* beautify ignore:end */."
        )
    changed_texts = {
        path: text
        for path, text in formatted_texts.items()
        if path not in broken_paths and text != path.read_text()
    }
    for path, text in changed_texts.items():
        if check_only:
            print(f"Would reformat: {path}")
        else:
            path.write_text(text)
    return int(bool(broken_paths or (check_only and changed_texts)))


if __name__ == "__main__":
    sys.exit(main("--check" in sys.argv))
