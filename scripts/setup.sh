# Sourced by the other scripts: system packages and the virtual environment.
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
VENV=$ROOT/.venv

# Installs Debian packages if this user may. Otherwise prints the command, and fails.
install_system_packages() {
  local sudo=
  [ "$(id -u)" = 0 ] || sudo="sudo -n"
  if command -v apt-get >/dev/null && $sudo true 2>/dev/null; then
    echo "Installing $*" >&2
    $sudo apt-get update -qq >&2 &&
      $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@" >/dev/null && return
  fi
  echo "Some system packages are missing. On Debian or Ubuntu, run:" >&2
  echo "  sudo apt-get install $*" >&2
  return 1
}

# Installs the project with the given extra, if any, and with `pictures` where that has wheels.
install_python_packages() {
  install_extras "${1:+$1,}pictures" || {
    echo "Installing without the pictures extra: only the QR code of a picture will be read." >&2
    install_extras "${1:-}"
  }
}

# Makes .venv and installs the project with the given extras, unless that is done already.
install_extras() {
  local python=${PYTHON:-python3} checksum stamp=$VENV/.installed${1:+-$1}
  if [ ! -x "$VENV/bin/pip" ]; then
    "$python" -c 'import ensurepip' 2>/dev/null || install_system_packages python3 python3-venv
    "$python" -c 'import sys; sys.version_info >= (3, 11) or sys.exit(
      "Eldfall needs Python 3.11 or newer. Name one in PYTHON.")' || exit
    "$python" -m venv --clear "$VENV"
  fi
  checksum=$(cat "$ROOT/pyproject.toml" "$ROOT/constraints.txt" | cksum)
  if [ "$(cat "$stamp" 2>/dev/null)" != "$checksum" ]; then
    echo "Installing Python packages into .venv. This takes a minute or two, once." >&2
    "$VENV/bin/pip" install -qq --prefer-binary -c "$ROOT/constraints.txt" -e "$ROOT${1:+[$1]}" >&2 ||
      return
    echo "$checksum" >"$stamp"
  fi
  export PATH=$VENV/bin:$PATH
}

# WeasyPrint sets text with Pango.
install_pdf_libraries() {
  python -c 'import sys; from ctypes.util import find_library as find
sys.exit(not all(map(find, ["pango-1.0", "pangoft2-1.0", "harfbuzz-subset"])))' ||
    install_system_packages libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0
}

install_browser() {
  command -v "${CHROMIUM:-chromium-headless-shell}" chromium chromium-browser google-chrome \
    >/dev/null || install_system_packages chromium-headless-shell
}
