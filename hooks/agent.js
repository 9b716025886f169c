// Injected by Frida. It finds the runtime's functions as libraries load and points them at the compiled
// recorder. Nothing here runs per call.

// Frida's replaceFast may write this many bytes, whatever the size of the function.
const FAST_PATCH_BYTES = 16;

function bindRecorder(path) {
  const library = Module.load(path);
  const bind = (name, result, parameters) =>
    new NativeFunction(library.getExportByName(name), result, parameters, { scheduling: "exclusive" });
  return {
    configure: bind("msdump_configure", "void", ["pointer"]),
    claim: bind("msdump_claim", "pointer", ["pointer"]),
    provide: bind("msdump_provide", "void", ["int", "pointer"]),
    withdraw: bind("msdump_withdraw", "void", ["pointer", "size_t"]),
    report: bind("msdump_report", "void", ["pointer", "pointer"]),
  };
}

function copyToTarget(bytes) {
  const memory = Memory.alloc(bytes.length);
  memory.writeByteArray(bytes);
  return memory;
}

// Frida follows a leading jump, which leads nowhere until the library is relocated. Such an export only
// forwards to a function that is in the call table itself.
function isThunk(address) {
  let instruction = Instruction.parse(address);
  if (["endbr64", "bti", "hint"].includes(instruction.mnemonic)) {
    instruction = Instruction.parse(instruction.next);
  }
  if (instruction.mnemonic === "adrp") {
    const load = Instruction.parse(instruction.next);
    return load.mnemonic === "ldr" && Instruction.parse(load.next).mnemonic === "br";
  }
  return ["jmp", "bnd jmp", "b"].includes(instruction.mnemonic);
}

function patch(symbol, slot) {
  const wrapper = slot.readPointer();
  const original = slot.add(Process.pointerSize);
  if (symbol.size >= FAST_PATCH_BYTES) {
    try {
      original.writePointer(Interceptor.replaceFast(symbol.address, wrapper));
      return;
    } catch {
      // It refuses some prologues that the slower way accepts.
    }
  }
  // Under `replace`, a call from the wrapper to the function's own address reaches the original.
  original.writePointer(symbol.address);
  Interceptor.replace(symbol.address, wrapper);
}

function hookModule(module, recorder, calls, services) {
  const report = (name, problem) =>
    recorder.report(Memory.allocUtf8String(name), Memory.allocUtf8String(problem));
  for (const symbol of module.enumerateExports()) {
    if (services.has(symbol.name)) recorder.provide(services.get(symbol.name), symbol.address);
    if (!calls.has(symbol.name)) continue;
    try {
      if (isThunk(symbol.address)) {
        report(symbol.name, "it is a single jump, and no function below it is exported");
        continue;
      }
      const slot = recorder.claim(copyToTarget(calls.get(symbol.name)));
      if (slot.isNull()) throw new Error("the recorder has no wrapper left");
      patch(symbol, slot);
      report(symbol.name, "");
    } catch (error) {
      report(symbol.name, error.message);
    }
  }
  Interceptor.flush();
}

rpc.exports = {
  install(setup) {
    const recorder = bindRecorder(setup.recorder);
    recorder.configure(copyToTarget(setup.settings));
    const calls = new Map(Object.entries(setup.calls));
    const services = new Map(Object.entries(setup.services));
    Process.attachModuleObserver({
      onAdded: (module) => hookModule(module, recorder, calls, services),
      onRemoved: (module) => recorder.withdraw(module.base, module.size),
    });
  },
};
