#!/usr/bin/env bash
# Runs pytest on tests/faults as a user who is not root: tests/faults/unprivileged.sh [PYTEST OPTION]...
# Root becomes uid 65534. No permission is changed: a private mount namespace shows that user the
# checkout and the interpreter even where they lie in a closed folder such as /root.
set -euo pipefail
cd "$(dirname "$0")/../.."
python=$(realpath --no-symlinks "${VENV:-.venv}/bin/python")
tests=("$python" -m pytest -p no:cacheprovider tests/faults "$@")
((EUID == 0)) || exec "${tests[@]}"

as_nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups --inh-caps=-all)

# The mounts below must never be made in the namespace of the caller.
if [[ $(readlink /proc/$$/ns/mnt) == $(readlink /proc/$PPID/ns/mnt) || -z ${MSDUMP_TEST_HOME:-} ]]; then
    if ! unshare --mount true; then
        echo "skipped: this system allows no private mounts, so run the tests from an ordinary account" >&2
        exit 0
    fi
    MSDUMP_TEST_HOME=$(mktemp -d -p /tmp)
    export MSDUMP_TEST_HOME
    trap 'rm -rf "$MSDUMP_TEST_HOME"' EXIT
    chown 65534:65534 "$MSDUMP_TEST_HOME"
    unshare --mount tests/faults/unprivileged.sh "$@"
    exit
fi

# Covers the first closed folder on the way to the given one with an empty one, and binds just that one back.
reveal() {
    local wanted=$1 held=$2 folder= names
    IFS=/ read -ra names <<<"${wanted#/}"
    for name in "${names[@]}"; do
        folder+=/$name
        if [[ $folder != "$wanted" && -d $folder ]] && ! "${as_nobody[@]}" test -x "$folder"; then
            mount -t tmpfs -o mode=755 none "$folder"
        fi
    done
    if [[ ! -d $wanted ]]; then
        (umask 022 && mkdir -p "$wanted")
        mount --no-canonicalize --bind "/proc/$$/fd/$held" "$wanted"
    fi
}

checkout=$(pwd -P)
environment=$(realpath "$(dirname "$python")/..")
interpreter=$(realpath "$("$python" -c 'import sys; print(sys.base_prefix)')")
exec 5<"$checkout" 6<"$environment" 7<"$interpreter"
reveal "$checkout" 5
reveal "$environment" 6
reveal "$interpreter" 7
exec 5<&- 6<&- 7<&-
cd "$checkout"
exec "${as_nobody[@]}" env HOME="$MSDUMP_TEST_HOME" TMPDIR="$MSDUMP_TEST_HOME" USER=nobody LOGNAME=nobody "${tests[@]}"
