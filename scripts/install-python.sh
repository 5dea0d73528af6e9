#!/bin/sh
# Usage: install-python.sh VENV REQUIREMENTS...
# Create a virtual environment and install each requirements file that has changed since last time.
set -eu
venv=$1
shift
[ -x "$venv/bin/pip" ] || "${PYTHON:-python3}" -m venv "$venv"
for file in "$@"; do
    installed="$venv/installed-$(echo "$file" | tr / -)"
    cmp -s "$file" "$installed" && continue
    echo "Installing $file into $venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$file"
    cp "$file" "$installed"
done
