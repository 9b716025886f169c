// Injected by Frida. It finds the runtime's functions as libraries load and points them at the compiled
// recorder. Nothing here runs per call.

// Frida's replaceFast may write this many bytes, whatever the size of the function.
const FAST_PATCH_BYTES = 16;
const X64_NEAR_PATCH_BYTES = 5;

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
    holdThreads: bind("msdump_hold_threads", "int", ["pointer", "pointer", "size_t"]),
    releaseThreads: bind("msdump_release_threads", "void", ["int"]),
    openMailbox: bind("msdump_open_mailbox", "void", ["uint64"]),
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

// On x86-64 Frida overwrites the head of a loop that starts early, and the function then never returns.
// Any bytes that read as a jump count, which is quick and at worst picks the smaller patch.
function firstJumpTarget(symbol) {
  let first = Infinity;
  if (Process.arch !== "x64") return first;
  const code = new DataView(symbol.address.readByteArray(symbol.size));
  for (let at = 1; at + 2 <= symbol.size; at++) {
    const opcode = code.getUint8(at);
    let target = 0;
    if (opcode === 0xeb || opcode >> 4 === 7) {
      target = at + 2 + code.getInt8(at + 1);
    } else if (at + 5 <= symbol.size && (opcode === 0xe9 || (opcode >> 4 === 8 && code.getUint8(at - 1) === 0x0f))) {
      target = at + 5 + code.getInt32(at + 1, true);
    }
    // A jump from inside the patched bytes is moved along with them.
    if (target > 0 && target < at && target < first) first = target;
  }
  return first;
}

function isReallyJumpedTo(symbol, limit) {
  const end = symbol.address.add(symbol.size);
  for (let at = symbol.address; at.compare(end) < 0; ) {
    const instruction = Instruction.parse(at);
    if (instruction.groups.includes("branch_relative")) {
      const target = ptr(instruction.operands[0].value).sub(symbol.address);
      if (!target.isNull() && target.compare(limit) < 0) return true;
    }
    at = instruction.next;
  }
  return false;
}

const codeBeforePatch = new Map();

// Frida remembers a patch after its library is closed, and refuses a second one at that address. Reverting
// writes the old bytes back, which is harmless only if the same code has been loaded there again.
function forgetEarlierPatch(symbol) {
  const code = new Uint8Array(symbol.address.readByteArray(Math.min(symbol.size, FAST_PATCH_BYTES))).join();
  if (codeBeforePatch.get(symbol.address.toString()) === code) {
    Interceptor.revert(symbol.address);
    Interceptor.flush();
  }
  codeBeforePatch.set(symbol.address.toString(), code);
}

function patch(symbol, hook) {
  forgetEarlierPatch(symbol);
  const wrapper = hook.readPointer();
  const original = hook.add(Process.pointerSize);
  const room = firstJumpTarget(symbol);
  if (room < X64_NEAR_PATCH_BYTES && isReallyJumpedTo(symbol, X64_NEAR_PATCH_BYTES)) {
    throw new Error("a loop starts in its first bytes");
  }
  if (Math.min(symbol.size, room) >= FAST_PATCH_BYTES) {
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

// Returns the addresses patched. Frida writes nothing there until the next flush, or until this thread gives
// up the script's lock, which is why the recorder's functions are called without giving it up.
function preparePatches(symbols, recorder, calls) {
  const report = (name, problem) => recorder.report(Memory.allocUtf8String(name), Memory.allocUtf8String(problem));
  const patched = [];
  for (const symbol of symbols) {
    try {
      if (isThunk(symbol.address)) throw new Error("it is a single jump, and no function below it is exported");
      // Two names may share one body.
      if (!patched.some((address) => address.equals(symbol.address))) {
        const hook = recorder.claim(copyToTarget(calls.get(symbol.name)));
        if (hook.isNull()) throw new Error("the recorder has no wrapper left");
        patch(symbol, hook);
        patched.push(symbol.address);
      }
      report(symbol.name, "");
    } catch (error) {
      report(symbol.name, error.message);
    }
  }
  return patched;
}

// A thread that is in the middle of the bytes being replaced would crash. Everything is prepared first, so
// that the threads stand still only for the writes, which need no lock that one of them might hold.
function flushWithThreadsHeld(patched, recorder, holder) {
  const list = Memory.alloc(patched.length * Process.pointerSize);
  for (const [index, address] of patched.entries()) list.add(index * Process.pointerSize).writePointer(address);
  const hold = recorder.holdThreads(Memory.allocUtf8String(holder), list, patched.length);
  if (hold < 0) {
    for (const address of patched) Interceptor.revert(address);
    throw new Error("its threads could not be stopped");
  }
  Interceptor.flush();
  recorder.releaseThreads(hold);
}

rpc.exports = {
  // `holder` is the socket that stops the threads, or null if none of them can be inside the runtime.
  install(setup, build, holder) {
    const recorder = bindRecorder(setup.recorder);
    recorder.configure(copyToTarget(setup.settings));
    const calls = new Map(Object.entries(setup.calls));
    const services = new Map(Object.entries(setup.services));
    const inUse = [];
    let starting = true;
    Process.attachModuleObserver({
      onAdded(module) {
        const symbols = module.enumerateExports();
        for (const { name, address } of symbols) {
          if (services.has(name)) recorder.provide(services.get(name), address);
        }
        const wanted = symbols.filter(({ name }) => calls.has(name));
        if (starting) {
          inUse.push(...wanted);
        } else {
          preparePatches(wanted, recorder, calls);
          Interceptor.flush();
        }
      },
      onRemoved: (module) => recorder.withdraw(module.base, module.size),
    });
    starting = false;
    const patched = preparePatches(inUse, recorder, calls);
    if (holder !== null && patched.length > 0) flushWithThreadsHeld(patched, recorder, holder);
    Interceptor.flush();
    recorder.openMailbox(build);
  },
};
