#!/usr/bin/env bash
# Builds the recorder and the simulated runtime apart with sanitizers, runs the C programs of this folder
# on them, and fails on any report: tests/faults/sanitize.sh [address,undefined | thread] [PYTEST OPTION]...
set -euo pipefail
cd "$(dirname "$0")/../.."
sanitizers=${1:-address,undefined}
shift || true
python=$(realpath --no-symlinks "${VENV:-.venv}/bin/python")
place=$PWD/build/sanitize-${sanitizers//,/-}
PATH=$(dirname "$python"):$PATH

# A second environment, which has its own msdump and borrows every other package.
packages_of() { "$1" -c 'import sysconfig; print(sysconfig.get_path("purelib"))'; }
"$python" -m venv --clear --without-pip "$place/venv"
packages=$(packages_of "$place/venv/bin/python")
packages_of "$python" >"$packages/borrowed.pth"
cp -r msdump "$packages"
cmake -S . -B "$place/native" -DMSDUMP_SANITIZE="$sanitizers" -DCMAKE_C_FLAGS=-O1 -DCMAKE_CXX_FLAGS=-O1 >/dev/null
cmake --build "$place/native" --parallel 2 >/dev/null
cmake --install "$place/native" --prefix "$packages/msdump/_native" >/dev/null

rm -rf "$place/reports"
mkdir "$place/reports"
log=log_path=$place/reports/report:allocator_may_return_null=1
# The programs keep their memory to the end, and the leak check needs ptrace.
export ASAN_OPTIONS=$log:detect_leaks=0 UBSAN_OPTIONS=$log:print_stacktrace=1 TSAN_OPTIONS=$log
export MSDUMP_TEST_SANITIZERS=$sanitizers
chosen='not limit_of_open_files and not handler'
# ThreadSanitizer ends a child that starts a thread, if its parent had several. It cannot join the first thread.
[[ $sanitizers != thread ]] || chosen+=' and not daemon and not descriptor and not first_thread'
status=0
# Without the checkout on its path, where msdump has no native parts.
"$place/venv/bin/python" -c 'import sys; del sys.path[0]; import pytest; sys.exit(pytest.main())' \
    tests/faults/test_{bad_arguments,habits,stops}.py -k "$chosen" "$@" || status=$?
# Neither notice is about a bug: blocks run as fibres, and the tests ask for absurd sizes.
if grep -rhvE "WARNING: (ASan doesn't fully support makecontext|\w+ failed to allocate)" "$place/reports" >"$place/found"; then
    head -n 100 "$place/found"
    echo "the sanitizers reported; the whole reports are in $place/reports" >&2
    exit 1
fi
exit $status
