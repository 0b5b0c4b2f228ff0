"""Check that the dependencies resolve from wheels alone on each supported platform."""

import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterable
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
# Wheel tags -> (sys_platform, platform_machine, oldest and newest documented Python).
SYSTEMS = {
    "manylinux_2_28_x86_64 manylinux2014_x86_64": ("linux", "x86_64", "3.11", "3.15"),
    "win_amd64": ("win32", "AMD64", "3.11", "3.15"),
    "macosx_13_0_x86_64": ("darwin", "x86_64", "3.11", "3.14"),
    "macosx_14_0_arm64": ("darwin", "arm64", "3.11", "3.15"),
}


def filter_requirements(lines: Iterable[str], tag: str, python_version: str) -> list[str]:
    """Return the requirements that apply to `tag`. pip would evaluate markers for this machine."""
    platform, machine = SYSTEMS[tag][:2]
    marker_environment = {
        "sys_platform": platform,
        "platform_machine": machine,
        "python_version": python_version,
    }
    requirements = [Requirement(line) for line in lines if line and not line.startswith("#")]
    return [
        str(requirement).partition(";")[0]
        for requirement in requirements
        if not requirement.marker or requirement.marker.evaluate(marker_environment)
    ]


def can_resolve(tag: str, python_version: str) -> bool:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    dependencies = project["dependencies"]
    if python_version == SYSTEMS[tag][2]:  # onnxruntime has no wheels for the newest.
        dependencies += project["optional-dependencies"]["pictures"]
    pins = (ROOT / "constraints.txt").read_text().splitlines()
    with tempfile.TemporaryDirectory() as directory:
        constraints_path = Path(directory, "constraints.txt")
        constraints_path.write_text("\n".join(filter_requirements(pins, tag, python_version)))
        command = [sys.executable, "-m", "pip", "download", "--quiet"]
        command += ["--only-binary=:all:", f"--python-version={python_version}"]
        command += [f"--platform={platform_tag}" for platform_tag in tag.split()]
        command += [f"--dest={directory}", f"--constraint={constraints_path}"]
        is_resolved = (
            subprocess.run(
                [*command, *filter_requirements(dependencies, tag, python_version)]
            ).returncode
            == 0
        )
    print(
        f"{tag}, Python {python_version}: {'all wheels found' if is_resolved else 'FAILED'}",
        flush=True,
    )
    return is_resolved


if __name__ == "__main__":
    results = [can_resolve(tag, python) for tag in SYSTEMS for python in SYSTEMS[tag][2:]]
    sys.exit(not all(results))
