"""Runs a program under `msdump run` with the recorder interposed by the loader: python without_frida.py PROGRAM...

Frida's agent crashes under ThreadSanitizer, so this does the agent's part with a preloaded library.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from msdump._inject.supervisor import SETUP_FILE

_SOURCE = """
#include <dlfcn.h>
#include <stdlib.h>
#include "recorder/recorder.h"

static void* recorder;
#define RECORDER(name, result, ...) ((result (*)(__VA_ARGS__))dlsym(recorder, #name))
#define BYTES(...) (const unsigned char[]){{__VA_ARGS__}}

static struct hook* claim(const char* name, const void* call) {{
    void* original = dlsym(RTLD_NEXT, name);
    if (!original) return NULL;
    struct hook* hook = RECORDER(msdump_claim, struct hook*, const void*)(call);
    hook->original = original;
    RECORDER(msdump_report, void, const char*, const char*)(name, "");
    return hook;
}}

static void provide(int service, const char* name) {{
    void* address = dlsym(RTLD_NEXT, name);
    if (address) RECORDER(msdump_provide, void, int, void*)(service, address);
}}

#define INTERPOSE(name) \\
    static struct hook* hook_##name; \\
    uint64_t name(WORD_PARAMS) {{ return hook_##name->wrapper(a, b, c, d, e, f, g, h, i, j, k, l); }}
{functions}

__attribute__((constructor)) static void install(void) {{
    unsetenv("LD_PRELOAD");
    recorder = dlopen({recorder}, RTLD_NOW);
    RECORDER(msdump_configure, void, const void*)(BYTES({settings}));
    {steps}
}}
"""


def _source(setup):
    def listed(numbers):
        return ",".join(map(str, numbers))

    steps = [f'provide({number}, "{name}");' for name, number in setup["services"].items()]
    steps += [f'hook_{name} = claim("{name}", BYTES({listed(call)}));' for name, call in setup["calls"].items()]
    return _SOURCE.format(
        functions="\n".join(f"INTERPOSE({name})" for name in setup["calls"]),
        recorder=json.dumps(setup["recorder"]),
        settings=listed(setup["settings"]),
        steps="\n".join(steps),
    )


def main():
    (setup,) = Path(os.environ["TMPDIR"]).glob(f"msdump-*/{SETUP_FILE}")
    library = setup.with_name("interposer.so")
    command = ["gcc", "-D_GNU_SOURCE", f"-I{Path(__file__).parents[2] / 'hooks'}", "-shared", "-fPIC", "-xc", "-"]
    subprocess.run([*command, "-o", library], input=_source(json.loads(setup.read_bytes())), text=True, check=True)
    os.execve(sys.argv[1], sys.argv[1:], {**os.environ, "LD_PRELOAD": str(library)})


if __name__ == "__main__":
    main()
