"""The names of the engine's enumerators, by their numbers in sim/include/msdump_sim/engine_abi.h."""

SPACES = ("none", "GM", "UB", "register", "value")
PIPES = ("S", "V", "MTE2", "MTE3", "MTE1", "M", "FIX", "ALL")
REAL_TYPES = ("float16", "bfloat16", "float32", "float64")
TYPES = ("byte", "bit", "int4", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", *REAL_TYPES)
