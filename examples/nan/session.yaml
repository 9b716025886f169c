sim: true
kernels:
  scale:
    args:
      - {name: x, dtype: float32, shape: [count], access: in}
      - {name: y, dtype: float32, shape: [count], access: out}
      - {name: count, dtype: int32}
      - {name: factor, dtype: float32}
