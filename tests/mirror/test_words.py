from msdump._format import Allocation
from msdump._mirror.memory import MemoryMirror
from msdump._mirror.words import WordMeanings


def is_address(meanings, word):
    return meanings.of_each(word.to_bytes(8, "little")) not in ([0], [True])


def test_memory_below_all_earlier_memory_is_recognised():
    memory = MemoryMirror()
    meanings = WordMeanings(memory)
    candidates = (0, 0x4FFF, 0x5000, 0x7000, 0x9000)
    assert not any(is_address(meanings, word) for word in candidates)

    memory.allocations.add(Allocation(0x9000, 16))
    meanings.clear()
    assert [word for word in candidates if is_address(meanings, word)] == [0x9000]

    memory.note_system_address("ffts", 0x7000)
    meanings.clear()
    assert [word for word in candidates if is_address(meanings, word)] == [0x7000, 0x9000]

    memory.allocations.add(Allocation(0x5000, 16))
    meanings.clear()
    assert [word for word in candidates if is_address(meanings, word)] == [0x5000, 0x7000, 0x9000]
