#!/bin/bash
# Cross-builds Voxpost for a Raspberry Pi and runs it under qemu. ./bootstrap calls this.
# usage: arm.sh arm64 wheel|install|test [PYTEST ARGS], or arm.sh armhf wheel
# After `install`, .cache/arm64/python is an emulated Python that has Voxpost. `test` needs that.
set -euo pipefail
. scripts/common.sh
. scripts/emulation.sh

ARCH=$1 JOB=$2
shift 2
unset PYTHONDONTWRITEBYTECODE # the emulator is slow to compile the tests
CACHE=$PWD/.cache/$ARCH
ROOT=$CACHE/root SITE=$CACHE/site BUILDER=$CACHE/venv
case $ARCH in
arm64) TRIPLET=aarch64-linux-gnu MACHINE=aarch64 ;;
armhf) TRIPLET=arm-linux-gnueabihf MACHINE=armv7l ;;
*) fail "there is no ARM system called $ARCH; choose arm64 or armhf" ;;
esac

fetch() {
    pip install -qq --no-compile --no-warn-conflicts --root-user-action=ignore --target "$SITE" --upgrade \
        --python-version 3.11 --only-binary=:all: --platform={manylinux_2_{34,28,27,26,24},manylinux2014,linux}_$MACHINE "$@"
}

# The wheel with all that it asks for, unless only the wheel can have changed.
install_wheel() {
    local wheel=$(echo dist/voxpost-*_$MACHINE.whl)
    if cmp -s pyproject.toml "$SITE/installed-for.toml"; then
        fetch --no-deps "$wheel"
    else
        rm -rf "$SITE" && fetch "$wheel[test]" && cp pyproject.toml "$SITE/installed-for.toml"
    fi
    compile_bytecode "$SITE"
    write_launcher
}

# qemu's -0 makes this script sys.executable, so that child processes are emulated too.
write_launcher() {
    local lib=$ROOT/usr/lib/$TRIPLET
    cat >"$CACHE/python" <<TEXT
#!/bin/sh
export PYTHONHOME='$ROOT/usr' PYTHONPATH='$SITE'
exec qemu-aarch64 -cpu \${QEMU_CPU:-cortex-a53} -L '$ROOT' -0 '$CACHE/python' \\
    -E LD_LIBRARY_PATH='$lib' '$ROOT/usr/bin/python3.11' "\$@"
TEXT
    chmod +x "$CACHE/python"
}

# The host's Python builds it, told by the target's own settings what to build for.
cross_wheel() (
    local settings=_sysconfigdata__$TRIPLET
    cp "$ROOT/usr/lib/python3.11/$settings.py" "$BUILDER/lib/python3.11/site-packages"
    export _PYTHON_SYSCONFIGDATA_NAME=$settings _PYTHON_HOST_PLATFORM=linux-$MACHINE
    export CPPFLAGS="-I$ROOT/usr/include/python3.11 -idirafter $ROOT/usr/include -Werror"
    rm -f dist/voxpost-*_$MACHINE.whl
    build_wheel dist --no-build-isolation
)

if [[ $JOB == test ]]; then
    export OPENBLAS_NUM_THREADS=1
    "$CACHE/python" -m voxpost selftest
    .venv/bin/python -P tests/support/compare_events.py "$CACHE/python"
    exec "$CACHE/python" -m pytest -q -n "$(nproc)" --dist worksteal -m 'not native' \
        --ignore tests/tools "$@"
fi

need_packages "${BUILD_PACKAGES[@]}" mmdebstrap qemu-user "gcc-$TRIPLET" "libc6-dev-$ARCH-cross"
# Bytecode, build settings and pip's markers all need the host's Python to be the target's version.
if [[ ! -x $BUILDER/bin/wheel ]]; then
    /usr/bin/python3.11 -m venv "$BUILDER"
    "$BUILDER/bin/pip" install -qq --upgrade setuptools cffi wheel
fi
PATH=$BUILDER/bin:$PATH
make_root "$ROOT" "$ARCH" python3.11 libpython3.11-dev libstdc++6 libopus0
cross_wheel
ls dist/voxpost-*_$MACHINE.whl
[[ $JOB == wheel ]] || install_wheel
