#!/usr/bin/env bash
# Gradescope runs this once, as root, when it builds the image.
set -euo pipefail
source_folder=$(cd "$(dirname "$0")" && pwd)
environment=$(dirname "$source_folder")/venv

# The system's own Python, because student code runs as `nobody` and must be able to read the standard library.
find_python() {
    for candidate in /usr/bin/python3 /usr/bin/python3.1[1-9] /usr/local/bin/python3; do
        if "$candidate" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$candidate"
            return
        fi
    done
    return 1
}

if ! find_python >/dev/null; then
    export DEBIAN_FRONTEND=noninteractive
    apt-get update
    apt-get install -y python3-venv libseccomp2
    # Ubuntu 22.04's default Python is 3.10.
    find_python >/dev/null || apt-get install -y python3.11-venv
fi

umask 022
"$(find_python)" -m venv "$environment"
"$environment/bin/pip" install --no-cache-dir -r "$source_folder/requirements.txt"
