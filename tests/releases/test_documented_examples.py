import re
import subprocess
import sys
from pathlib import Path

from tests.support.servers import make_environment

ROOT = Path(__file__).parents[2]


def test_the_python_example_runs_on_first_use(tmp_path):
    example = re.search(
        r"```python\n(.*?)```", (ROOT / "docs/interfaces.md").read_text(), re.DOTALL
    )
    result = subprocess.run(
        [sys.executable, "-c", example[1]],
        cwd=ROOT,
        env=make_environment(tmp_path),
        capture_output=True,
    )
    assert (result.returncode, result.stderr) == (0, b"")


def test_every_relative_link_in_docs_resolves():
    broken = [
        (page.name, target)
        for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
        if not (page.parent / target).exists()
    ]
    assert broken == []
