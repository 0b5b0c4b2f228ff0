import pytest

from scripts import beautify

RULE = '[data-is~="hurt"] {\n  color: red;\n}\n'


@pytest.fixture
def stylesheet(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "builder").mkdir()
    return tmp_path / "builder" / "tile.css"


@pytest.mark.parametrize("text", [RULE, RULE.replace("~=", " ~ =")])
def test_a_split_operator_fails_and_is_not_written(stylesheet, capsys, text):
    stylesheet.write_text(text)
    assert beautify.main(check_only=False) == 1
    assert stylesheet.read_text() == text
    assert "tile.css" in capsys.readouterr().out


def test_ignore_comments_prevent_operator_split(stylesheet):
    stylesheet.write_text(f"/* beautify ignore:start */\n{RULE}/* beautify ignore:end */\n")
    assert beautify.main(check_only=False) == 0
    assert RULE in stylesheet.read_text()
