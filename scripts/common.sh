# Functions that the set-up scripts share. They run in the repository's root.

fail() {
    echo "bootstrap: $*" >&2
    exit 1
}

need_packages() {
    local package missing=() as_root=()
    command -v apt-get >/dev/null || fail "this needs Debian or Raspberry Pi OS; elsewhere: pip install ."
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID)); then
        command -v sudo >/dev/null ||
            fail "there is no sudo; as root, run: apt-get update && apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    echo "Installing system packages: ${missing[*]} ..." >&2
    "${as_root[@]}" apt-get -qq update
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq install --no-install-recommends "${missing[@]}" >/dev/null
}

# build_wheel FOLDER [PIP OPTIONS]: from a copy, so that no earlier build's files get in.
build_wheel() {
    local copy
    copy=$(mktemp -d)
    cp -rL edge tools pyproject.toml setup.py README.md LICENSE "$copy"
    pip wheel --quiet --no-deps --wheel-dir "$@" "$copy"
    rm -rf "$copy"
}
