"""The numbers of aclDataType and aclFormat, and their names."""

# NumPy's name, where it has one, and the bits of an element.
DTYPES: dict[int, tuple[str | None, int]] = {
    0: ("float32", 32),
    1: ("float16", 16),
    2: ("int8", 8),
    3: ("int32", 32),
    4: ("uint8", 8),
    6: ("int16", 16),
    7: ("uint16", 16),
    8: ("uint32", 32),
    9: ("int64", 64),
    10: ("uint64", 64),
    11: ("float64", 64),
    12: ("bool", 8),
    16: ("complex64", 64),
    17: ("complex128", 128),
    27: ("bfloat16", 16),
    29: (None, 4),
    30: (None, 1),
    33: (None, 32),
    34: (None, 8),
    35: ("float8_e5m2", 8),
    36: ("float8_e4m3fn", 8),
    37: (None, 8),
    38: (None, 6),
    39: (None, 6),
    40: (None, 4),
    41: (None, 4),
}

FORMATS = {
    0: "NCHW",
    1: "NHWC",
    2: "ND",
    3: "NC1HWC0",
    4: "FRACTAL_Z",
    12: "NC1HWC0_C04",
    16: "HWCN",
    27: "NDHWC",
    29: "FRACTAL_NZ",
    30: "NCDHW",
    32: "NDC1HWC0",
    33: "FRACTAL_Z_3D",
    35: "NC",
    47: "NCL",
    **{50 + index: f"FRACTAL_NZ_C0_{c0}" for index, c0 in enumerate((16, 32, 2, 4, 8))},
}

# These only name a view's axes, as does the undefined format; the others rearrange its elements.
PLAIN_FORMATS = {0, 1, 2, 16, 27, 30, 35, 47, 0xFFFFFFFF}
