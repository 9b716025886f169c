"""The JSON of a kernel dump or a test case, which people edit by hand."""

import json
from collections import Counter
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from msdump import _reasons as reasons
from msdump._format import Reason
from msdump._import.foreign import Unusable

# As in the vendor's parser.
MAX_DOCUMENT_BYTES = 10 << 20

T = TypeVar("T", bound=msgspec.Struct)


def read_document(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise Unusable(f"it is larger than the limit of {MAX_DOCUMENT_BYTES >> 20} MiB for JSON: is it the right file?")
    try:
        document = json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)
        json.dumps(document, ensure_ascii=False).encode()
    except UnicodeEncodeError as error:
        raise Unusable(
            "a string holds half of a Unicode surrogate pair, which is not valid text: correct the string"
        ) from error
    except UnicodeDecodeError as error:
        raise Unusable(f"byte {error.start} is not {error.encoding.upper()} text: save the file as UTF-8") from error
    except json.JSONDecodeError as error:
        rest = error.doc[error.pos : error.pos + 12]
        raise Unusable(
            f"it is not valid JSON: {error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}, "
            + (f"before {rest!a}: correct it there" if rest else "at the end of the file: the file may be incomplete")
        ) from error
    except (RecursionError, ValueError) as error:
        raise Unusable(
            "its JSON is nested too deeply, or has a number that is too long: is it the right file?"
        ) from error
    if not isinstance(document, dict):
        raise Unusable("its JSON is not an object: give a kernel_config.bin or an `msprof op` test case")
    return document


def convert(document: dict[str, Any], form: type[T], notes: list[Reason], place: str = "") -> T:
    try:
        converted = msgspec.convert(document, form)
    except msgspec.ValidationError as error:
        raise Unusable(f"{place}{error}: correct it") from error
    if unknown := [repr(key[:40]) for key in document if key not in form.__struct_fields__]:
        notes.append(reasons.UNKNOWN_KEYS.given(place, ", ".join(unknown[:10]) + ", ..." * (len(unknown) > 10)))
    return converted


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    document = dict(pairs)
    if len(document) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise Unusable(f"the key {key[:40]!r} appears twice in one object: remove one")
    return document
