"""Seeded damage to bytes, to text and to JSON values."""

import copy
import json
import re

EDGES = (
    0,
    1,
    2,
    7,
    8,
    9,
    16,
    33,
    127,
    255,
    4096,
    65535,
    (1 << 31) - 1,
    1 << 32,
    1 << 40,
    1 << 62,
    1 << 63,
    (1 << 64) - 1,
)
ODD_VALUES = (
    *(None, True, -1, -2, 0.5, 1e308, 1 << 64, 10**400, -(10**400)),
    *("", "x", "\0", "\x1b[2J", "\ud800", "²", "../x", "x" * 5000, "9" * 5000, "-1", "a,b", ";", "a\nb"),
    *("float16", "complex128", "bool", "pointer", "list", "value", "placeholder", "tiling", "dynamic", "signature"),
    *([], {}, [[]], [None], [{}], [0], [0, 1 << 62, 1 << 62], [1 << 63] * 32, [1] * 33),
)
# What means something in JSON, YAML, .ini or a .npy header.
TOKENS = (
    *(bytes([character]) for character in b"{}[]():,=;\"'\\#&*!|>-?%\n\t\r\0\xff"),
    *(
        b"&a ",
        b"*a",
        b"<<: *a\n",
        b"!!binary ",
        b"---\n",
        b"null",
        b"\\u0000",
        b"\\ud800",
        b'"\\U00110000"',
        b"[" * 3000,
    ),
    *(b"9" * 5000, b"1e999", b"0x", b"\xc2\xb2", b"\xef\xbb\xbf", b"\xff\xfe", b"~x/", b"True", b'"a\\nb"', b"'O'"),
)
_WORD = re.compile(rb"[A-Za-z_][A-Za-z0-9_]*|[0-9]+")


def mutated_bytes(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice((1, 1, 2, 4))):
        # Headers and tables are at the ends.
        near = min(len(data), 1 << rng.randrange(4, 12))
        at = rng.choice((rng.randint(0, len(data)), rng.randint(0, near), len(data) - rng.randint(0, near)))
        match rng.randrange(12):
            case 0:
                del data[at:]
            case 1:
                del data[at : at + rng.randint(1, 32)]
            case 2:
                start = rng.randint(0, len(data))
                data[at:at] = data[start : start + rng.randint(1, 64)]
            case 3 | 4 | 5 if at < len(data):
                data[at] ^= 1 << rng.randrange(8)
            case _:
                size = rng.choice((1, 2, 4, 8))
                at -= at % size
                data[at : at + size] = (rng.choice(EDGES) % (1 << 8 * size)).to_bytes(size, "little")
    return bytes(data)


def mutated_text(data, rng):
    for _ in range(rng.choice((1, 1, 2, 3))):
        if not (words := list(_WORD.finditer(data))) or rng.random() < 0.15:
            return mutated_bytes(data, rng)
        start, end = rng.choice(words).span()
        new = rng.choice((rng.choice(TOKENS), rng.choice(words)[0], b"%d" % rng.choice(EDGES), b""))
        data = data[:start] + new + data[rng.choice((start, end, end)) :]
    return data


def mutated_value(document, rng):
    document = copy.deepcopy(document)
    for _ in range(rng.choice((1, 1, 2, 3))):
        if not (places := list(_places(document))):
            break
        holder, key = rng.choice(places)
        other, other_key = rng.choice(places)
        match rng.randrange(8):
            case 0:
                del holder[key]
            case 1:
                holder[key] = copy.deepcopy(other[other_key])
            case 2 if isinstance(holder, list):
                holder.insert(key, copy.deepcopy(holder[key]))
            case 2 if isinstance(other, dict):
                holder[other_key] = copy.deepcopy(other[other_key])
            case 3 | 4 | 5 if isinstance(holder[key], int):
                holder[key] = rng.choice((rng.choice(EDGES), holder[key] + rng.choice((-8, -1, 1, 4, 8))))
            case _:
                holder[key] = copy.deepcopy(rng.choice(ODD_VALUES))
    return document


def mutated_json(data, rng):
    if rng.random() < 0.3:
        return mutated_text(data, rng)
    return json.dumps(mutated_value(json.loads(data), rng)).encode()


def _places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from _places(node[key])
