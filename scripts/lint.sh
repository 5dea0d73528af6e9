#!/bin/sh
# Usage: lint.sh [--format] [FILE...]
# Check the given files, or all of them. Every check runs, also after one has failed.
set -u
cd "$(dirname "$0")/.." || exit
format=false
[ "${1:-}" != --format ] || { format=true && shift; }
files=${*:-$(find . -type f ! -path './build/*' ! -path './.*' | cut -c3- | sort)}
status=0

# Usage: on PATTERN COMMAND...
on() {
    chosen=$(echo "$files" | tr ' ' '\n' | grep -E "$1") || return 0
    shift
    echo "$chosen" | xargs "$@" || status=1
}

if $format; then
    on '\.[ch]$' clang-format -i
    on '\.py$' ruff check --quiet --fix
    on '\.py$' ruff format --quiet
    exit $status
fi

on '\.[ch]$' clang-format --dry-run --Werror
on '\.py$' ruff check --quiet
on '\.py$' ruff format --check
on '^(bench|scripts)/.*\.py$' mypy
on '^python/cofactor/' sh -c 'mypy python/cofactor'
on '\.R$' Rscript scripts/lint.R
python3 scripts/check_layers.py || status=1
# Only the findings are shown; `clang-tidy -p build FILE` adds the path that leads to each.
# shellcheck disable=SC2016
on '\.c$' -n 1 -P "${JOBS:-2}" sh -c \
    'said=$(clang-tidy --quiet -p build "$0" 2>&1) || { echo "$said" | grep -iA2 "error[: ]"; exit 1; }'
exit $status
