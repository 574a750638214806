# Functions that the set-up scripts share. They run in the repository's root.

BUILD_PACKAGES=(gcc libc6-dev libasound2-dev libopus0 python3-dev python3-venv)
# PyPI has few wheels for 32-bit ARM. Debian gives these libraries, and pip compiles soxr and cffi.
ARMHF_PACKAGES=(cmake g++ libffi-dev make python3-{cffi,numpy,soundfile})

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
    # Jobs that run side by side take turns, since apt fails at once if it is in use.
    flock -o scripts "${as_root[@]}" apt-get -qq update
    flock -o scripts "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq install --no-install-recommends "${missing[@]}" >/dev/null
}

# Whether apt knows the package, from the lists that it has.
is_packaged() {
    [[ -n $(apt-cache policy "$1" 2>/dev/null | grep 'Candidate: [0-9]') ]]
}

# copy_sources FOLDER PATHS...: without compiled files, which another job may be writing.
copy_sources() {
    find -L "${@:2}" \( -name __pycache__ -o -name '*.so' \) -prune -o -type f -print0 |
        xargs -0 cp -L --parents -t "$1"
}

# build_wheel FOLDER [PIP OPTIONS]: from a copy, so that no earlier build's files get in.
build_wheel() {
    local copy
    copy=$(mktemp -d)
    copy_sources "$copy" edge tools pyproject.toml setup.py README.md LICENSE
    pip wheel --quiet --no-deps --wheel-dir "$@" "$copy"
    rm -rf "$copy"
}
