"""run_steps.py KERNEL_DIR CASE.json...: run cases in the schema of args-vectors.json on the simulated runtime.

Each case has a process of its own. CASE.seen gets its `pid`, and in `steps` what was observed at each step.
A plain memory write gives {}. `device_args` holds the size, hex and address of the block as the kernel saw it,
and this process's overflow_addr and ffts_addr.
A label whose call failed stands for a null handle. Of a repeated call, the last one is reported.
"""

import ctypes
import json
import os
import struct
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.runtime import CPU_KERNEL_MODE, OUT, Acl, settings
from support.steps import FUNCTION_NAMES


def data_of(step):
    if "fill" in step:
        return bytes.fromhex(step["fill"]) * step["size"]
    return None if step["data"] is None else bytes.fromhex(step["data"])


def earlier_label(key, labels, value):
    return next(({key: label} for label, known in labels.items() if known == value), {})


class CaseRunner:
    def __init__(self, kernel_folder, default_kernel, echo_file):
        self.kernel_folder = kernel_folder
        self.default_kernel = default_kernel
        self.echo_file = echo_file
        self.functions, self.handles, self.params, self.payloads, self.user_buffers = {}, {}, {}, {}, {}
        # Stale parameter handles may point into memory that no label names any more.
        self.kept_alive = []
        self.acl = Acl()
        assert self.acl.library.aclInit(None) == 0
        assert self.acl.SetDevice(0) == 0
        self.stream = self.acl.get("CreateStream", OUT)
        context = self.acl.get("GetCurrentContext", OUT)
        self.other_thread = ThreadPoolExecutor(1, initializer=self.acl.SetCurrentContext, initargs=[context])
        self.calls = {
            "Init": self.init,
            "InitByUserMem": self.init_by_user_mem,
            "GetMemSize": self.get_mem_size,
            "GetHandleMemSize": self.get_handle_mem_size,
            "Append": self.append,
            "AppendPlaceHolder": self.append_placeholder,
            "GetPlaceHolderBuffer": self.get_placeholder_buffer,
            "ParaUpdate": self.update,
            "Finalize": self.finalize,
            "LaunchKernelWithConfig": self.launch_handle,
            "LaunchKernelWithHostArgs": self.launch_host_args,
            "LaunchKernel": self.launch_device_args,
            "LaunchKernelV2": self.launch_device_args,
            "LaunchKernelWithArgsArray": self.launch_array,
            "(write to placeholder buffer)": self.write_payload,
            "(write to user memory)": self.write_user_memory,
        }

    def run(self, step):
        call = self.calls[step["call"]]
        for _ in range(step.get("repeat", 1)):
            observed = self.other_thread.submit(call, step).result() if step.get("thread") == "other" else call(step)
        return observed

    def function(self, step):
        label = step.get("kernel", self.default_kernel)
        if label not in self.functions:
            if label == "aicpu":
                binary = self.acl.load(self.kernel_folder / "aicpu.so", settings((CPU_KERNEL_MODE, 1)))
            else:
                binary = self.acl.load(self.kernel_folder / f"{label}.o")
            self.functions[label] = self.acl.function(binary, FUNCTION_NAMES[label])
        return self.functions[label]

    def handle(self, step):
        return self.handles.get(step["handle"])

    def init(self, step):
        ret, handle = self.acl.attempt("KernelArgsInit", self.function(step), OUT)
        same = earlier_label("same_handle_as", self.handles, handle)
        self.handles[step["handle"]] = handle
        self.user_buffers.pop(step["handle"], None)
        return {"ret": ret, **same}

    def init_by_user_mem(self, step):
        function, size = self.function(step), step["actual_args_size"]
        handle = ctypes.create_string_buffer(self.acl.get("KernelArgsGetHandleMemSize", function, OUT))
        buffer = ctypes.create_string_buffer(b"\x5a" * size, size)
        self.kept_alive += [handle, buffer]
        ret = self.acl.KernelArgsInitByUserMem(function, handle, buffer, size)
        if ret == 0:
            self.handles[step["handle"]] = ctypes.addressof(handle)
            self.user_buffers[step["handle"]] = buffer
        return {"ret": ret}

    def get_mem_size(self, step):
        ret, size = self.acl.attempt("KernelArgsGetMemSize", self.function(step), step["user_args_size"], OUT)
        return {"ret": ret, "result": size}

    def get_handle_mem_size(self, step):
        ret, size = self.acl.attempt("KernelArgsGetHandleMemSize", self.function(step), OUT)
        return {"ret": ret, "result": size}

    def append(self, step):
        data = data_of(step)
        size = step["size"] if data is None else len(data)
        return self.name_param(step, *self.acl.attempt("KernelArgsAppend", self.handle(step), data, size, OUT))

    def append_placeholder(self, step):
        return self.name_param(step, *self.acl.attempt("KernelArgsAppendPlaceHolder", self.handle(step), OUT))

    def name_param(self, step, ret, param):
        if ret != 0:
            return {"ret": ret}
        same = earlier_label("same_param_handle_as", self.params, param)
        if "param" in step:
            self.params[step["param"]] = param
        return {"ret": ret, **same}

    def get_placeholder_buffer(self, step):
        param = self.params.get(step["param"])
        ret, address = self.acl.attempt("KernelArgsGetPlaceHolderBuffer", self.handle(step), param, step["size"], OUT)
        observed = {"ret": ret}
        if ret == 0:
            self.payloads[step["param"]] = address
            self.write_payload(step)
            if step["handle"] in self.user_buffers:
                observed["buffer_offset_in_user_mem"] = address - ctypes.addressof(self.user_buffers[step["handle"]])
        return observed

    def update(self, step):
        data = data_of(step)
        size = step["size"] if data is None else len(data)
        return {"ret": self.acl.KernelArgsParaUpdate(self.handle(step), self.params.get(step["param"]), data, size)}

    def finalize(self, step):
        return {"ret": self.acl.KernelArgsFinalize(self.handle(step))}

    def write_payload(self, step):
        if step["param"] in self.payloads:
            data = bytes.fromhex(step.get("write", ""))
            ctypes.memmove(self.payloads[step["param"]], data, len(data))
        return {}

    def write_user_memory(self, step):
        data = bytes.fromhex(step["write"])
        self.user_buffers[step["handle"]][step["offset"] : step["offset"] + len(data)] = data
        return {}

    def launch(self, step, *arguments):
        ret = getattr(self.acl, step["call"])(self.function(step), step.get("blocks", 8), *arguments)
        assert self.acl.SynchronizeStream(self.stream) == 0, self.acl.messages()
        if not self.echo_file.exists():
            return {"ret": ret, "device_args": None}
        echoed = self.echo_file.read_bytes()
        self.echo_file.unlink()
        device_args = {
            "size": len(echoed) - 8,
            "hex": echoed[8:].hex(),
            "address": int.from_bytes(echoed[:8], "little"),
            "overflow_addr": self.acl.get("CtxGetFloatOverflowAddr", OUT),
            "ffts_addr": self.acl.get("GetHardwareSyncAddr", OUT),
        }
        return {"ret": ret, "device_args": device_args}

    def launch_handle(self, step):
        observed = self.launch(step, self.stream, None, self.handle(step), None)
        if observed["device_args"] and step["handle"] in self.user_buffers:
            block = bytes.fromhex(observed["device_args"]["hex"])
            observed["user_mem_equals_device_args"] = self.user_buffers[step["handle"]].raw.startswith(block)
        return observed

    def launch_host_args(self, step):
        data = data_of(step)
        buffer = ctypes.create_string_buffer(data, len(data))
        pairs = [struct.pack("<II", pair["addr_offset"], pair["data_offset"]) for pair in step["placeholders"]]
        observed = self.launch(step, self.stream, None, buffer, len(data), b"".join(pairs) or None, len(pairs))
        return observed | {"caller_buffer_modified": buffer.raw != data}

    def launch_array(self, step):
        items = [bytes.fromhex(item) for item in step["items"]]
        return self.launch(step, self.stream, None, (ctypes.c_char_p * len(items))(*items))

    def launch_device_args(self, step):
        data = data_of(step)
        address = self.acl.upload(data)
        config = [None] if step["call"] == "LaunchKernelV2" else []
        observed = self.launch(step, address, len(data), *config, self.stream)
        if observed["device_args"]:
            observed["device_pointer_passed_through"] = observed["device_args"]["address"] == address
        return observed


def run_case(kernel_folder, case_file):
    case = json.loads(case_file.read_text())
    with tempfile.TemporaryDirectory() as scratch:
        echo_file = Path(scratch, "echo")
        os.environ["ECHO_FILE"] = str(echo_file)
        runner = CaseRunner(kernel_folder, case["kernel"], echo_file)
        seen = [runner.run(step) for step in case["steps"]]
    case_file.with_suffix(".seen").write_text(json.dumps({"pid": os.getpid(), "steps": seen}))


def main():
    kernel_folder, *case_files = map(Path, sys.argv[1:])
    # The runtime is loaded but not started, so each fork gets a fresh one, and under msdump the hooks too.
    Acl()
    for case_file in case_files:
        if (child := os.fork()) == 0:
            return run_case(kernel_folder, case_file)
        assert os.waitpid(child, 0)[1] == 0, case_file
    return None


if __name__ == "__main__":
    main()
