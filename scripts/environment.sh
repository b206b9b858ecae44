# Sourced by the other scripts: `prepare_environment [EXTRAS]` makes or updates the venv.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=${CHIL_VENV:-$root/.venv}

prepare_environment() {
    local extras=${1:-}
    if [ -z "${CC:-}" ] && ! command -v cc gcc clang >/dev/null; then
        extras=${extras:+$extras,}cross
    fi
    local stamp=$venv/installed-${extras:-base}
    if ! cmp -s "$root/pyproject.toml" "$stamp"; then
        echo "Installing into $venv" >&2
        [ -x "$venv/bin/python" ] || "${PYTHON:-python3}" -m venv "$venv"
        "$venv/bin/python" -m pip install --quiet --disable-pip-version-check \
            --editable "$root${extras:+[$extras]}" >&2
        cp "$root/pyproject.toml" "$stamp"
    fi
    export PATH=$venv/bin:$PATH
}
