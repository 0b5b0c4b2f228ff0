"""Instructions for installing Pango, the text layout library that WeasyPrint needs for PDFs.

Run as a script, this module prints them to stderr if Pango is missing.
"""

import io
import os
import platform
import sys
from contextlib import redirect_stdout, suppress
from functools import cache
from importlib import import_module

_WINDOWS_STEPS = (
    "On Windows, install MSYS2 from msys2.org in its usual folder, and in its UCRT64 window run: "
    "pacman -S mingw-w64-ucrt-x86_64-pango"
)
_MACOS_STEPS = "On macOS, install Homebrew from brew.sh and run: brew install pango"
_LINUX_STEPS = {
    "debian": "On Debian or Ubuntu, run: "
    "sudo apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0",
    "fedora": "On Fedora or its relatives, run: sudo dnf install pango",
    "arch": "On Arch Linux, run: sudo pacman -S pango",
    "alpine": "On Alpine, run: apk add pango harfbuzz-subset",
}
_GENERIC_STEPS = "Install your system's packages of Pango and of HarfBuzz's subset library"


@cache
def add_homebrew_library_path() -> None:
    """On macOS, append Homebrew's library directories to `DYLD_FALLBACK_LIBRARY_PATH`, once.

    Call it before importing WeasyPrint, so that it finds Pango. macOS removes DYLD_* variables at
    each `#!/bin/sh` launcher, such as pip's, so a shell cannot set this reliably.
    `ctypes.util.find_library`, which cffi uses, reads `os.environ` at each call.
    """
    if sys.platform == "darwin":
        name = "DYLD_FALLBACK_LIBRARY_PATH"
        prefixes = filter(None, [os.environ.get("HOMEBREW_PREFIX"), "/opt/homebrew", "/usr/local"])
        directories = [os.environ.get(name), *(f"{prefix}/lib" for prefix in prefixes), "/usr/lib"]
        os.environ[name] = ":".join(filter(None, directories))


def get_install_instructions() -> str:
    return f"{_get_platform_steps()}. Then start Eldfall again."


def _get_platform_steps() -> str:
    if steps := {"win32": _WINDOWS_STEPS, "darwin": _MACOS_STEPS}.get(sys.platform):
        return steps
    with suppress(OSError):
        release = platform.freedesktop_os_release()
        for family in (release["ID"], *release.get("ID_LIKE", "").split()):
            if family in _LINUX_STEPS:
                return _LINUX_STEPS[family]
    return _GENERIC_STEPS


if __name__ == "__main__":
    add_homebrew_library_path()
    try:
        with redirect_stdout(io.StringIO()):
            import_module("weasyprint")
    except OSError:
        print(
            f"All but PDFs will work. They need the Pango library. {get_install_instructions()}",
            file=sys.stderr,
        )
    except KeyboardInterrupt:
        sys.exit(130)
