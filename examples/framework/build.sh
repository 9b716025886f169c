#!/bin/sh
# Builds the kernels and the native library into tiny_npu/, for the simulated runtime.
set -e
cd "$(dirname "$0")"
home=$(msdump sim home)
msdump sim cc kernels.cpp -o tiny_npu/kernels.o
"${CXX:-g++}" -std=c++17 -g -shared -fPIC -pthread tiny_npu/task_queue.cpp -o tiny_npu/libtiny_npu.so \
    -I"$home/include" -L"$home/lib64" -Wl,-rpath,"$home/lib64",--no-as-needed \
    -lascendcl -lascend_dump -lnnopbase -lprofapi
