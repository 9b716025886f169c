// The baseline for dumping: a JavaScript hook that send()s each tensor before its launch and after it.
const runtime = Process.getModuleByName("libmemory_runtime.so");
const find = (name) => runtime.getExportByName(name);
const synchronize = new NativeFunction(find("aclrtSynchronizeStream"), "int", ["pointer"]);
const copy = new NativeFunction(find("aclrtMemcpy"), "int", ["pointer", "size_t", "pointer", "size_t", "int"]);
const DEVICE_TO_HOST = 2;
const host = Memory.alloc(1 << 20);
let words = [];

function sendTensors(stream, moment) {
  synchronize(stream);
  const size = words.at(-1).toUInt32();
  for (const address of words.slice(0, -1)) {
    copy(host, size, address, size, DEVICE_TO_HOST);
    send({ address, moment }, host.readByteArray(size));
  }
}

Interceptor.attach(find("aclrtKernelArgsAppend"), {
  onEnter(args) {
    words.push(args[1].readPointer());
  },
});

Interceptor.attach(find("aclrtLaunchKernelWithConfig"), {
  onEnter(args) {
    this.stream = args[2];
    sendTensors(this.stream, "before");
  },
  onLeave() {
    sendTensors(this.stream, "after");
    words = [];
  },
});
