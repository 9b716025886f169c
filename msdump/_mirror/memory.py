"""The memory that a process's kernels can reach."""

from msdump._acl.vocabulary import Meaning
from msdump._arguments.allocations import Allocations
from msdump._format import Allocation, SystemSlotKind
from msdump._mirror.fields import Fields, Undo

# The calls that may change the allocations or the system addresses, even when they fail.
CHANGES_MEMORY = frozenset(
    {Meaning.ALLOCATE, Meaning.ALLOCATE_POOL, Meaning.MAP, Meaning.FREE, Meaning.CLOSE_IMPORT}
    | {Meaning.REGISTER_HOST, Meaning.HOST_DEVICE_POINTER, Meaning.UNREGISTER_HOST}
    | {Meaning.SYNC_ADDRESS, Meaning.OVERFLOW_ADDRESS}
)


class MemoryMirror:
    def __init__(self) -> None:
        self.allocations = Allocations()
        self.system_addresses: dict[int, SystemSlotKind] = {}
        # An import reports no size, so the runtime has to be asked when a launch uses it.
        self.imports: dict[bytes, int] = {}
        # What has been freed while launches that may point to it wait for their copies. None if none do.
        self.freed: Allocations | None = None
        self._host_ranges = Allocations()
        self._device_address_of: dict[int, int] = {}

    def inherit(self, parent: "MemoryMirror") -> None:
        self.allocations = parent.allocations.copy()
        self.system_addresses = dict(parent.system_addresses)
        self.imports = dict(parent.imports)

    def allocate(self, meaning: Meaning, fields: Fields) -> None:
        allocation = Allocation(fields["address"], fields["size"], pool=meaning is not Meaning.ALLOCATE)
        self.allocations.add(allocation, joins_neighbours=meaning is Meaning.MAP)

    def free(self, address: int) -> Undo | None:
        joins = self.allocations.joins_neighbours(address)
        allocation = self.allocations.remove(address)
        if allocation and self.freed is not None:
            self.freed.add(allocation)
        return (lambda: self.allocations.add(allocation, joins)) if allocation else None

    def note_system_address(self, kind: SystemSlotKind, address: int) -> None:
        if address:
            self.system_addresses[address] = kind

    def open_import(self, fields: Fields) -> None:
        if not self.allocations.find(fields["address"]):
            self.imports[fields["name"]] = fields["address"]

    def close_import(self, fields: Fields) -> None:
        self.allocations.remove(self.imports.pop(fields["name"], 0))

    def register_host(self, fields: Fields) -> None:
        self._host_ranges.add(Allocation(fields["host"], fields["size"]))
        if "address" in fields:
            self.map_host(fields)

    def map_host(self, fields: Fields) -> None:
        host = self._host_ranges.find(fields["host"]) or self.allocations.find(fields["host"])
        if host and fields["address"]:
            start = self._device_address_of[host.address] = fields["address"] - (fields["host"] - host.address)
            self.allocations.add(Allocation(start, host.size))

    def unregister_host(self, host: int) -> Undo | None:
        self._host_ranges.remove(host)
        return self.free(self._device_address_of.pop(host, 0))
