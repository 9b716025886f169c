"""The names of the engine's enumerators, by their numbers in sim/include/msdump_sim/engine_abi.h."""

SPACES = ("none", "GM", "UB", "register", "value", "L1", "L0A", "L0B", "L0C", "bias table", "Fixpipe buffer")
PIPES = ("S", "V", "MTE2", "MTE3", "MTE1", "M", "FIX", "ALL")
REAL_TYPES = ("float16", "bfloat16", "float32", "float64")
TYPES = ("byte", "bit", "int4", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", *REAL_TYPES)

GM, UB, L1, L0B, L0C = (SPACES.index(name) for name in ("GM", "UB", "L1", "L0B", "L0C"))
SCALAR_PIPE, VECTOR_PIPE, CUBE_PIPE, FIX_PIPE, ALL_PIPES = (PIPES.index(name) for name in ("S", "V", "M", "FIX", "ALL"))
# The spaces from L1 on each start at a multiple of this in the engine's addresses.
SPACE_PITCH = 1 << 20
# Of Operation. Those up to MOVE pass values on unchanged, unless they fill or are atomic.
MOVE, LOAD, STORE = 32, 1024, 1025
