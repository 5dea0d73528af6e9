#!/bin/sh
# Install the missing Debian or Ubuntu packages of the given list files. Where that cannot be done,
# name them and go on: the build then says whether it finds them in some other way.
set -eu
[ $# -gt 0 ] || exit 0
packages=$(sed 's/#.*//' "$@" | xargs)

if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
    echo "This needs your system's equivalents of these Debian packages: $packages" >&2
    exit 0
fi

missing=
for package in $packages; do
    dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null |
        grep -qx installed || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

as_root=
[ "$(id -u)" -eq 0 ] || as_root=sudo
apt="$as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120"
if [ -z "$as_root" ] || command -v sudo >/dev/null; then
    echo "Installing:$missing"
    # One unreachable source fails the update, while the others may still serve.
    $apt update || true
    # shellcheck disable=SC2086
    $apt install --yes --no-install-recommends $missing >/dev/null && exit 0
fi
echo "Packages are missing. As root, run: apt-get install$missing" >&2
