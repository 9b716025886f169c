"""The engine's numbers for cores, as the blocks that a kernel's author knows."""


def block_of(core: int, first_cube_core: int | None) -> tuple[int, bool]:
    """What GetBlockIdx gives on the core, and whether it is the cube core of a mix kernel."""
    if first_cube_core and core >= first_cube_core:
        return core - first_cube_core, True
    return core, False


def block_name(block: int, is_cube_block: bool) -> str:
    return f"{'cube ' * is_cube_block}block {block}"
