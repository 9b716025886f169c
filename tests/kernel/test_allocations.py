"""Allocations against a plain list that is searched from end to end."""

import random
from array import array

import pytest

from msdump._arguments import sorted_addresses
from msdump._arguments.allocations import Allocations
from msdump._format import Allocation

PAGE, PAGES = 4, 60


def find_in(model, address):
    holders = [each for each in model if each.address <= address <= each.end]
    if not holders:
        return None
    first = last = max(holders, key=lambda each: each.address)
    while model[first] and (following := [each for each in model if model[each] and each.address == last.end]):
        (last,) = following
    return Allocation(first.address, last.end - first.address, first.pool)


@pytest.mark.parametrize("part", [2, 5, 512])
def test_random_mapping_and_unmapping_agree_with_a_plain_list(part, monkeypatch):
    monkeypatch.setattr(sorted_addresses, "_MAX_PART", part)
    chance = random.Random(part)
    # The model says of each allocation whether it joins its neighbours.
    allocations, model, longest_run = Allocations(), {}, 0
    for step in range(900):
        address = PAGE * chance.randrange(1, PAGES)
        if chance.random() < (0.1, 0.3, 0.95)[step // 100 % 3]:
            gone = next((each for each in model if each.address == address), None)
            assert allocations.starting_at(address) == gone
            assert allocations.joins_neighbours(address) == model.pop(gone, False)
            assert allocations.remove(address) == gone
        else:
            new = Allocation(address, chance.choice([PAGE] * 12 + [1, 2 * PAGE, 5 * PAGE + 1]), chance.random() < 0.5)
            model = {each: model[each] for each in model if each.end <= new.address or new.end <= each.address}
            model[new] = chance.random() < 0.9
            allocations.add(new, model[new])
        if step % 50 == 0:
            original, allocations = allocations, allocations.copy()
            original.add(Allocation(0, 2 * PAGE * PAGES), joins_neighbours=True)

        starts = sorted(each.address for each in model)
        assert list(allocations) == sorted(model, key=lambda each: each.address)
        assert allocations.lowest_address() == min(starts, default=1 << 64)
        words = [address, address + 1, *chance.sample(range(PAGE * (PAGES + 8)), 8)]
        assert allocations.has_start_in(array("Q", words[1:]).tobytes() + b"odd") == any(
            word in starts for word in words[1:]
        )
        found = [allocations.find(word) for word in words]
        assert found == [find_in(model, word) for word in words]
        held = [Allocation(*fields) for fields in allocations.holding(sorted(words))]
        assert held == sorted(set(filter(None, found)), key=lambda each: each.address)
        longest_run = max(longest_run, *(each.size if each else 0 for each in found))
    assert longest_run > 8 * PAGE


def test_a_pointer_into_30_000_touching_mappings_reaches_the_first_hole():
    allocations = Allocations()
    for number in reversed(range(30_000)):
        allocations.add(Allocation(PAGE * number, PAGE, pool=True), joins_neighbours=True)
    assert allocations.find(PAGE + 1) == Allocation(PAGE, PAGE * 29_999, pool=True)
    allocations.remove(PAGE * 20_000)
    assert [allocations.find(PAGE * number).end for number in (0, 20_001)] == [PAGE * 20_000, PAGE * 30_000]
    assert allocations.find(PAGE * 20_000 + 1) is None
