"""Chooses which tensors of a launch are shown, and in which form."""

from typing import Any

from msdump._report.comparisons import Comparison, Errors, Progress
from msdump._report.details import shape_text, type_text
from msdump._report.nan_sightings import NAN, Sighting, Spot
from msdump._report.pictures import ValuePictures, error_picture
from msdump._store.argument import Moment, StoredArgument
from msdump._store.launch import StoredLaunch

MAX_TENSORS = 32


def launch_tensors(
    launch: StoredLaunch, comparison: Comparison, sighting: Sighting | None, pictures: ValuePictures, progress: Progress
) -> dict[str, Any]:
    """Tensors that differ or hold the NaN are taken first, so that the limit never hides them."""
    compared = list(comparison.errors(launch))
    differing = {each.arg.path for each in compared}
    spots = {(spot.arg.path, spot.moment): spot for spot in (sighting.spots if sighting else ()) if spot.arg}
    spotted = {path for path, _ in spots}
    args = [arg for arg in launch.tensors if (arg.role != "tiling" or arg.path in differing) and arg.nbytes]
    args.sort(key=lambda arg: (arg.path not in spotted, arg.path not in differing))
    tensors = []
    # The spotted ones decide what is kept, but a difference is what the user asked to see first.
    for arg in sorted(args[:MAX_TENSORS], key=lambda arg: arg.path not in differing):
        progress(f"drawing {arg.label} of launch {launch.id}")
        about = " ".join(filter(None, (type_text(arg) or "no type, so read as bytes", shape_text(arg))))
        tensors.append(
            {
                "name": arg.label,
                "about": about,
                "errors": [_errors(each) for each in compared if each.arg.path == arg.path],
                "values": _values(arg, spots, pictures),
                "isUrgent": arg.path in differing | spotted,
            }
        )
    return {"tensors": tensors, "omitted": len(args) - len(tensors)}


def _errors(errors: Errors) -> dict[str, Any]:
    return {"title": errors.title, "summary": errors.summary, "sides": errors.sides, **error_picture(errors)}


def _values(
    arg: StoredArgument, spots: dict[tuple[tuple[int, ...], Moment], Spot], pictures: ValuePictures
) -> list[dict[str, Any]]:
    def picture(moment: Moment) -> dict[str, Any]:
        firsts = spot.firsts if (spot := spots.get((arg.path, moment))) else {}
        return pictures.of(arg, moment, firsts.get(NAN, next(iter(firsts.values()), None)))

    before = picture("before")
    if arg.pieces("after") is None:
        return [before]
    if arg.content_key("before") == arg.content_key("after") or not arg.was_changed:
        return [before | {"title": "before and after"}]
    if before["uniform"]:
        # An output that starts as zeros needs no more than a line.
        return [{name: before[name] for name in ("title", "summary")}, picture("after")]
    has_written_nan = (arg.path, "after") in spots
    return [picture("after"), before] if has_written_nan else [before, picture("after")]
