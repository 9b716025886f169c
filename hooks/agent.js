// Injected by Frida. It finds the runtime's functions as libraries load and points them at the compiled
// recorder. None of Frida's code may run per call: it takes locks, and a forked child would wait for ever for one
// that another thread held at the fork. So every patch is made with `replaceFast`, which is only a jump.

// Frida's own jump may take this many bytes, whatever the size of the function.
const FAST_PATCH_BYTES = 16;
const X64_NEAR_PATCH_BYTES = 5;
const PATCH_PATIENCE_MS = 5000;

// The shorter jumps of each architecture, with the one that reaches furthest first.
const NEAR_JUMPS = {
  x64: [{ bytes: X64_NEAR_PATCH_BYTES, reach: 0x7fff0000, put: (writer, to) => writer.putJmpAddress(to) }],
  arm64: [
    {
      bytes: 8,
      reach: 0x7fff0000,
      put(writer, to) {
        writer.putAdrpRegAddress("x16", to);
        writer.putBrReg("x16");
      },
    },
    { bytes: 4, reach: 0x7fe0000, put: (writer, to) => writer.putBImm(to) },
  ],
}[Process.arch];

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
    findNotifier: bind("msdump_find_notifier", "pointer", []),
    wrapNotifier: bind("msdump_wrap_notifier", "pointer", ["pointer"]),
    openMailbox: bind("msdump_open_mailbox", "void", ["uint64", "int"]),
  };
}

function copyToTarget(bytes) {
  const memory = Memory.alloc(bytes.length);
  memory.writeByteArray(bytes);
  return memory;
}

function firstInstruction(address) {
  const instruction = Instruction.parse(address);
  return ["endbr64", "bti", "hint"].includes(instruction.mnemonic) ? Instruction.parse(instruction.next) : instruction;
}

// Frida follows a leading jump, which leads nowhere until the library is relocated. Such an export only
// forwards to a function that is in the call table itself.
function isThunk(address) {
  const instruction = firstInstruction(address);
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

function writeJump(address, bytes, put, target) {
  Memory.patchCode(address, bytes, (code) => {
    const writer = new (Process.arch === "x64" ? X86Writer : Arm64Writer)(code, { pc: address });
    put(writer, target);
    writer.flush();
  });
}

// Frida frees a page once the script no longer refers to it.
const farJumps = new Map();

// Returns a page within `reach` of `address` that jumps on to `target`.
function farJumpNear(address, reach, target) {
  const page = Memory.alloc(Process.pageSize, { near: address, maxDistance: reach });
  const put = (writer, to) => (Process.arch === "x64" ? writer.putJmpAddress(to) : writer.putBranchAddress(to));
  writeJump(page, FAST_PATCH_BYTES, put, target);
  farJumps.set(address.toString(), page);
  return page;
}

function replaceWithNearJump(address, wrapper) {
  function writeRedirect({ writer, capacity }) {
    const jump = NEAR_JUMPS.find(({ bytes }) => bytes <= capacity);
    if (!jump) throw new Error("it is too short for the jump to the hook");
    jump.put(writer, farJumpNear(address, jump.reach, wrapper));
  }
  return Interceptor.replaceFast({ target: address, redirectSpaceHint: NEAR_JUMPS[0].bytes, writeRedirect }, wrapper);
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
      // It refuses some prologues that have room for a shorter jump.
    }
  }
  original.writePointer(replaceWithNearJump(symbol.address, wrapper));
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
        if (hook.isNull()) throw new Error("msdump has reached its limit on the number of hooks");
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

// While another of Frida's threads is at work, a flush only leaves the writes to that thread. The program
// could then call the runtime before it is patched. Sleeping lets that thread finish.
function flushAndConfirm(patched) {
  const codeAt = (address) => new Uint8Array(address.readByteArray(FAST_PATCH_BYTES / 2)).join();
  const before = patched.map(codeAt);
  const isPending = (address, index) => codeAt(address) === before[index];
  Interceptor.flush();
  for (let waited = 0; waited < PATCH_PATIENCE_MS && patched.some(isPending); waited++) Thread.sleep(0.001);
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

let unwrapNotifier = () => {};

// Frida learns of libraries through a jump that it has put into the loader. This leads that jump through the
// recorder, which makes a fork wait until Frida is done. Only the jump's distance changes, so threads may run on.
function wrapNotifier(recorder) {
  const { address, mnemonic, size, operands } = firstInstruction(recorder.findNotifier());
  const { bytes, reach, put } = NEAR_JUMPS.at(-1);
  if (!["jmp", "b"].includes(mnemonic) || size !== bytes) return;
  const fridas = ptr(operands[0].value);
  writeJump(address, bytes, put, farJumpNear(address, reach, recorder.wrapNotifier(fridas)));
  unwrapNotifier = () => writeJump(address, bytes, put, fridas);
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
          flushAndConfirm(preparePatches(wanted, recorder, calls));
        }
      },
      onRemoved: (module) => recorder.withdraw(module.base, module.size),
    });
    starting = false;
    const patched = preparePatches(inUse, recorder, calls);
    if (holder !== null && patched.length > 0) flushWithThreadsHeld(patched, recorder, holder);
    Interceptor.flush();
    wrapNotifier(recorder);
    recorder.openMailbox(build, setup.followsQueue);
  },
  // Frida calls this if an injection fails, before it frees the script's pages.
  dispose: () => unwrapNotifier(),
};
