#!/usr/bin/env bash
# Gradescope runs this once, as root, when it builds the image.
set -euo pipefail
source_folder=$(cd "$(dirname "$0")" && pwd)
root=$(dirname "$source_folder")
# Student code runs as `nobody`, and must be able to read Python and its packages.
umask 022
export UV_PYTHON_INSTALL_DIR=$root/python

# The image's own Python is too old for students' notebooks. uv comes from PyPI, and fetches a newer one.
if ! python3 -m pip --version >/dev/null 2>&1; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y python3-pip libseccomp2
fi
python3 -m pip install --no-cache-dir --target "$root/uv" uv
uv=$root/uv/bin/uv
version=$(cat "$source_folder/python-version")
"$uv" python find --system "$version" >/dev/null 2>&1 || "$uv" python install "$version"

"$("$uv" python find --system "$version")" -m venv "$root/venv"
# A version that was installed under an older Python may have no build for this one.
if ! "$root/venv/bin/pip" install --no-cache-dir -r "$source_folder/requirements.txt"; then
    echo "chalkgrad: the course's own versions do not install on Python $version, so newer ones are taken." >&2
    sed 's/==\([0-9]\)/>=\1/' "$source_folder/requirements.txt" >"$root/newer.txt"
    "$root/venv/bin/pip" install --no-cache-dir -r "$root/newer.txt"
fi
