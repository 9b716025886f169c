"""The runtime's state in one process, rebuilt from its calls."""

import math
from collections import defaultdict
from collections.abc import Callable

from msdump._acl.codes import PARAM_INVALID
from msdump._acl.handles import MAX_BYTES
from msdump._acl.vocabulary import Call, Meaning
from msdump._format import Allocation
from msdump._mirror.args_handle import HandleMirror
from msdump._mirror.binaries import Function, Image
from msdump._mirror.builders import LaunchArgsBlock, StagedLaunch
from msdump._mirror.code import LOADERS, CodeMirror
from msdump._mirror.fields import Fields, Undo, text_of
from msdump._mirror.graphs import GraphMirror
from msdump._mirror.handle_templates import REMEMBERED_RECIPES, Recipe
from msdump._mirror.launches import SeenLaunch, dimensions, read_launch
from msdump._mirror.memory import MemoryMirror
from msdump._mirror.raw_block import raw_block
from msdump._mirror.size_history import SizeHistory


class ProcessMirror:
    def __init__(self, keep_image: Callable[[bytes], Image]) -> None:
        self.soc: str | None = None
        self.code = CodeMirror(keep_image)
        self.memory = MemoryMirror()
        self.graphs = GraphMirror()
        # The open mstx ranges: their domain and number, and their message.
        self.ranges: list[tuple[tuple[int | None, int], str]] = []
        self._handles: dict[int, HandleMirror] = {}
        # By handle: the recipe and values that it consists of, and those of them not yet turned into a mirror.
        self.built: dict[int, tuple[Recipe, bytes]] = {}
        self._unsettled: dict[int, tuple[Recipe, bytes]] = {}
        self._recipes: dict[int, Recipe] = {}
        self._blocks: dict[int, LaunchArgsBlock] = {}
        self.sizes = SizeHistory()
        # These two are by thread.
        self._staged: defaultdict[int, StagedLaunch] = defaultdict(StagedLaunch)
        self._undo_release: dict[int, Undo | None] = {}

    def inherit(self, parent: "ProcessMirror") -> None:
        self.code.inherit(parent.code)
        self.memory.inherit(parent.memory)
        self.ranges = list(parent.ranges)

    def apply(self, call: Call, status: int, thread: int, fields: Fields) -> None:
        """Accepts any call except a launch."""
        if "handle" in fields:
            self._settle()
            self.built.clear()
        self._apply(call.meaning, status, thread, fields)

    def note_built(self, fields: Fields) -> None:
        """Postpones the work, because most handles are never examined: their launch becomes a row."""
        place, handle = fields["recipe"] % REMEMBERED_RECIPES, fields["handle"]
        if fields["steps"]:
            self._recipes[place] = Recipe(fields["steps"])
        recipe = self._recipes[place]
        self.built[handle] = self._unsettled[handle] = (recipe, fields["values"])
        if not recipe.is_usual:
            self._settle()
            self.built.clear()

    def places_in_block(self, handle: int, live_address: int, live_size: int) -> list[tuple[int, int, int]]:
        """Returns where a built handle's values, and then its live bytes, go: each destination, source and size."""
        mirror, values = self._handles[handle], self.built[handle][1]
        live_at = mirror.offset_of(live_address)
        live = [] if live_at is None else [(live_at, len(values), live_size)]
        return [(mirror.first_offset, 0, len(values)), *live]

    def _settle(self) -> None:
        unsettled, self._unsettled = self._unsettled, {}
        for recipe, values in sorted(unsettled.values(), key=lambda built: not built[0].is_usual):
            for call, fields in recipe.calls(values):
                self._apply(call.meaning, 0, 0, fields)

    def _apply(self, meaning: Meaning, status: int, thread: int, fields: Fields) -> None:
        if status != 0:
            self._apply_failure(meaning, status, thread, fields)
        elif meaning is Meaning.ARGS_INIT:
            layout = self.code.function(fields["function"]).layout(self.soc)
            self._handles[fields["handle"]] = HandleMirror(layout, fields.get("buffer"), fields.get("size", MAX_BYTES))
        elif "handle" not in fields:
            self._apply_to_process(meaning, thread, fields)
        elif meaning.name.startswith("BLOCK_"):
            self._apply_to_block(meaning, fields)
        elif handle := self._handles.get(fields["handle"]):
            self._apply_to_handle(handle, meaning, fields)

    def launch(self, call: Call, thread: int, fields: Fields) -> SeenLaunch:
        seen = read_launch(call.name, call.meaning, self._function_of(call, fields), fields)
        if call.meaning is Meaning.LAUNCH_HANDLE:
            self._settle()
            if (handle := self._handles.get(fields["handle"])) and handle.launchable:
                handle.refresh(fields["live_address"], fields["live"])
                seen.block = handle.block()
        elif call.meaning is Meaning.LAUNCH_BLOCK and (block := self._blocks.get(fields["handle"])):
            if block.on_device and not fields["live"]:
                seen.device_args = block.buffer
            else:
                seen.block = raw_block(fields["live"], block.pairs)
        elif call.meaning is Meaning.LAUNCH_STAGED and (staged := self._staged.get(thread)):
            seen.block_dim, seen.stream, seen.block = staged.blocks, staged.stream, raw_block(bytes(staged.data))
        seen.views = fields.get("views", b"")
        seen.sizes = self.sizes.with_earlier(fields.get("sizes", b""))
        return seen

    def refused_launch(self, call: Call, thread: int, fields: Fields) -> tuple[Function, int | None]:
        """Returns the function and the block count. The recorder does not read the arguments of a call that failed."""
        blocks = fields.get("blocks")
        if call.meaning is Meaning.LAUNCH_STAGED:
            blocks = self._staged[thread].blocks
        elif "grid_xy" in fields:
            blocks = math.prod(dimensions(fields, "grid"))
        return self._function_of(call, fields), blocks

    def launch_returned(self, call: Call, status: int, thread: int) -> None:
        if call.meaning is Meaning.LAUNCH_STAGED:
            self._staged[thread] = StagedLaunch(stream=self._staged[thread].stream)

    def _function_of(self, call: Call, fields: Fields) -> Function:
        if handle := fields.get("function") or fields.get("stub") or fields.get("binary"):
            return self.code.function(handle, fields.get("key", 0))
        return Function(text_of(fields.get("name", b"")) or call.name, None, None)

    def _apply_to_process(self, meaning: Meaning, thread: int, fields: Fields) -> None:
        match meaning:
            case Meaning.ALLOCATE | Meaning.ALLOCATE_POOL | Meaning.MAP:
                self.memory.allocate(meaning, fields)
            case Meaning.FREE:
                self._undo_release[thread] = self.memory.free(fields["address"])
            case Meaning.FUNCTION_BY_NAME | Meaning.FUNCTION_BY_KEY | Meaning.FUNCTION_BY_SYMBOL | Meaning.CPU_FUNCTION:
                self.code.find(meaning, fields)
            case Meaning.SYNC_ADDRESS:
                self.memory.note_system_address("ffts", fields["address"])
            case Meaning.OVERFLOW_ADDRESS:
                self.memory.note_system_address("overflow", fields["address"])
            case Meaning.STAGE_CONFIGURE:
                self._staged[thread].blocks, self._staged[thread].stream = fields["blocks"], fields["stream"]
            case Meaning.STAGE_ARGUMENT:
                self._staged[thread].add_argument(fields["offset"], fields["value"])
            case Meaning.LOAD_FILE | Meaning.LOAD_DATA | Meaning.LOAD_BINARY:
                self.code.load(LOADERS[meaning], fields)
            case Meaning.UNLOAD:
                self._undo_release[thread] = self.code.unload(fields["binary"])
            case Meaning.IMPORT:
                self.memory.open_import(fields)
            case Meaning.CLOSE_IMPORT:
                self.memory.close_import(fields)
            case Meaning.REGISTER_HOST:
                self.memory.register_host(fields)
            case Meaning.HOST_DEVICE_POINTER:
                self.memory.map_host(fields)
            case Meaning.UNREGISTER_HOST:
                self._undo_release[thread] = self.memory.unregister_host(fields["host"])
            case Meaning.OPEN_RANGE:
                self.ranges.append(((fields.get("domain"), fields["range"]), text_of(fields["message"])))
            case Meaning.CLOSE_RANGE:
                self._close_range((fields.get("domain"), fields["range"]))
            case Meaning.BEGIN_CONDITIONAL:
                self.graphs.begin_conditional(fields["graph"])
            case Meaning.END_MODEL:
                self.graphs.end_model(fields["graph"])

    def _close_range(self, key: tuple[int | None, int]) -> None:
        """Ranges that have the same number are treated as nested."""
        for position in reversed(range(len(self.ranges))):
            if self.ranges[position][0] == key:
                del self.ranges[position]
                return

    def _apply_to_block(self, meaning: Meaning, fields: Fields) -> None:
        if meaning is Meaning.BLOCK_CREATE:
            buffer = Allocation(fields["buffer"], fields["size"] + fields["payload_size"])
            self._blocks[fields["handle"]] = LaunchArgsBlock(buffer, fields["size"])
        elif (block := self._blocks.get(fields["handle"])) is None:
            pass
        elif meaning is Meaning.BLOCK_APPEND_ADDRESS:
            block.append_address()
        elif meaning is Meaning.BLOCK_APPEND_PAYLOAD:
            block.append_payload(fields["size"])
        elif meaning is Meaning.BLOCK_RESET:
            block.reset()
        else:
            del self._blocks[fields["handle"]]

    def _apply_to_handle(self, handle: HandleMirror, meaning: Meaning, fields: Fields) -> None:
        if meaning is Meaning.ARGS_APPEND:
            handle.append(fields["param"], fields["value"])
        elif meaning is Meaning.ARGS_FINALIZE:
            handle.finalize()
        elif meaning is Meaning.ARGS_APPEND_PLACEHOLDER:
            handle.append_placeholder(fields["param"])
        elif meaning is Meaning.ARGS_RESERVE_PAYLOAD:
            owner = self._owner_of(fields["param"], handle)
            handle.reserve_payload(fields["param"], fields["size"], fields["buffer"], owner)
        elif meaning is Meaning.ARGS_UPDATE:
            handle.update(fields["param"], fields["value"], self._owner_of(fields["param"], handle))

    def _owner_of(self, param: int, handle: HandleMirror) -> HandleMirror | None:
        if handle.has_param(param):
            return handle
        return next((other for other in reversed(self._handles.values()) if other.has_param(param)), None)

    def _apply_failure(self, meaning: Meaning, status: int, thread: int, fields: Fields) -> None:
        if meaning in (Meaning.FREE, Meaning.UNLOAD, Meaning.UNREGISTER_HOST):
            if undo := self._undo_release.pop(thread, None):
                undo()
        elif meaning is Meaning.ARGS_RESERVE_PAYLOAD and status == PARAM_INVALID and fields["handle"] in self._handles:
            handle, param = self._handles[fields["handle"]], fields["param"]
            handle.refuse_payload(param, fields["size"], self._owner_of(param, handle))
