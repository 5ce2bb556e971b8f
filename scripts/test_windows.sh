#!/usr/bin/env bash
# Runs the tests with Windows' own Python, under Wine. Arguments go to pytest.
# It needs micromamba, the environment that `make test` sets up, and these packages of Debian:
# wine wine64 binutils-mingw-w64-x86-64
set -euo pipefail
cd "$(dirname "$0")/.."

for program in wine micromamba; do
    command -v "$program" >/dev/null || { echo "Install $program first." >&2; exit 2; }
done

home=$PWD/.venv-windows
version=$(cat .python-version)
export WINEPREFIX=$home/wine WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml,winedbg.exe="

if [ ! "$home/installed" -nt pyproject.toml ]; then
    rm -rf "$home"
    micromamba create --quiet --yes --prefix "$home/python" --platform win-64 --channel conda-forge "python=$version"
    # Dask is left out, since it never finishes starting under Wine.
    # pip judges markers by the host, so what only Windows needs is named here.
    .venv/bin/python -m pip install --quiet --platform win_amd64 --python-version "$version" --only-binary=:all: \
        --target "$home/python/Lib/site-packages" ".[test,deep,heic]" colorama pip tzdata
    # The tests run on the source, as it is now.
    rm -r "$home/python/Lib/site-packages/dl_split"
    wine winecfg -v win10
    # Packages that are written in Rust draw random numbers from a library that Wine has only since 8.15.
    if [ ! -e "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" ]; then
        printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$home/random.def"
        x86_64-w64-mingw32-ld --shared --entry 0 "$home/random.def" -o "$home/python/bcryptprimitives.dll"
    fi
    # Python does without these two, which call functions that Wine 8 lacks.
    rm "$home/python/DLLs/_wmi.pyd"
    echo "import _winapi; vars(_winapi).pop('CopyFile2', None)" >"$home/python/Lib/site-packages/wine.pth"
    echo "Z:$PWD" >"$home/python/Lib/site-packages/dl_split.pth"
    touch "$home/installed"
fi

# NumPy needs the C runtime that comes with this Python, not Wine's.
WINEDLLOVERRIDES+=";ucrtbase=n,b"
# Python cannot start on Wine's handles of a terminal or a file, so it gets pipes.
true | wine "$home/python/python.exe" -m pytest -q -n auto "$@" 2>&1 | cat
