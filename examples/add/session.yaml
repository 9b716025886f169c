output: capture
sim: true
kernels:
  add:
    args:
      - {name: x, dtype: float16, shape: [total], access: in}
      - {name: y, dtype: float16, shape: [total], access: in}
      - {name: z, dtype: float16, shape: [8, 2048], access: out}
      - {name: total, dtype: int32, role: tiling}
      - {name: tile, dtype: int32, role: tiling}
