#!/bin/sh
# A golden-image test for any program that draws pictures.
#
#   golden-test.sh GOLDEN COMMAND...            compares, and exits 1 if anything differs
#   golden-test.sh --update GOLDEN COMMAND...   accepts the pictures as the new goldens
#
# COMMAND gets one more argument: the empty folder to draw into. Afterwards $RESULTS (by default
# golden-results) holds report.html, junit.xml and, in diff/, a picture of each difference.
set -eu

update=
if [ "${1:-}" = --update ]; then
    update=--update
    shift
fi
if [ $# -lt 2 ]; then
    echo "usage: $0 [--update] GOLDEN COMMAND..." >&2
    exit 2
fi
golden=$1
shift

# Pictures left by an earlier run would hide a program that has stopped drawing them.
results=${RESULTS:-golden-results}
rm -rf "$results/actual" "$results/diff"
mkdir -p "$results/actual"
"$@" "$results/actual" || exit 2

exec "${GFILTER:-gfilter}" -r --check "$golden" ${update:+"$update"} --diff "$results/diff" \
    --report "$results/report.html" --junit "$results/junit.xml" "$results/actual"
