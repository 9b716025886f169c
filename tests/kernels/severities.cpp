#include "twins.h"

// Each bit of `bug` adds a finding, and none of them changes the result.
TWINS(graded) {
    DataCopy(a, x, kRow);
    if (!(bug & 1)) ORDER(MTE2_MTE3);
    DataCopy(y[mine], a, kRow);
    PipeBarrier<PIPE_ALL>();
    if (bug & 2) Adds(a[8], a, 1.0f, 32);
    if (bug & 4) load(b, x[4 * kRow - 5], 8);
    if (bug & 8) load(a, x[mine]), store(workspace, a);
    if (bug & 16) Abs(b, a, kRow), Abs(a, b, kRow), store(y[mine], a);
    if (bug & 32) workspace(0) += 1;
}
