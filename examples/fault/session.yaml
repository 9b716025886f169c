# With the sizes stated, a replay can tell that a write is out of bounds.
mode: flight
kernels:
  store_row:
    args:
      - {name: table, dtype: float32, shape: [16, 8]}
      - {name: row, dtype: int32, shape: [1]}
      - {name: values, dtype: float32, shape: [8]}
