# Dump the first launch of one kernel, with named and typed arguments.
#   msdump run -c one-kernel.yaml -- ./app
# The same file types a capture that you already have:
#   msdump show CAPTURE 0 -c one-kernel.yaml

select:
  kernels: [add]
  count: 1

kernels:
  add:                  # a glob; quote it if it starts with *
    # source: add.cpp   # replay would compile and run this in place of the captured binary
    args:               # in the order that the program passes them
      # With a shape, only the tensor is saved, not the rest of its allocation.
      # A dimension is a number or the name of an integer argument.
      - {name: x, dtype: float16, shape: [total], access: in}
      - {name: y, dtype: float16, shape: [total], access: in}
      # Replay compares every tensor that is not `access: in` and has no role.
      - {name: z, dtype: float16, shape: [total], access: out}
      # These become launch.tiling.fields.
      - {name: total, dtype: int32, role: tiling}
      - {name: tile, dtype: int32, role: tiling}
