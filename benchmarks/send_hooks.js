// The baseline: the usual way to trace with Frida, a JavaScript callback and one send() per call.
const runtime = Process.getModuleByName("libnull_runtime.so");

for (const [name, count] of [
  ["aclrtKernelArgsInit", 2],
  ["aclrtKernelArgsAppend", 4],
  ["aclrtKernelArgsFinalize", 1],
  ["aclrtLaunchKernelWithConfig", 6],
]) {
  Interceptor.attach(runtime.getExportByName(name), {
    onEnter(args) {
      this.words = Array.from({ length: count }, (_, index) => args[index]);
    },
    onLeave(status) {
      const [, value, size] = this.words;
      const bytes = name === "aclrtKernelArgsAppend" ? value.readByteArray(size.toUInt32()) : null;
      send({ name, words: this.words, status: status.toInt32() }, bytes);
    },
  });
}
