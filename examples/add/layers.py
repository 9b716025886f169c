"""Adds a bias in each of four layers. With --residual, one more launch changes the result."""

import sys

from app import BLOCKS, TILE, TOTAL, acl, build_arguments, checked, np, to_device

checked(acl.init())
checked(acl.rt.set_device(0))
stream = checked(acl.rt.create_stream())
add = checked(acl.rt.binary_get_function(checked(acl.rt.binary_load_from_file("add.o", [])), "add"))


def launch(*tensors):
    checked(acl.rt.launch_kernel_with_config(add, BLOCKS, stream, [], build_arguments(add, tensors, (TOTAL, TILE)), 0))


x, bias = (to_device(np.full(TOTAL, value, np.float16)) for value in (1, 0.5))
for layer in range(4):
    z = to_device(np.random.rand(TOTAL).astype(np.float16))  # as if left uninitialised
    launch(x, bias, z)
    if layer == 1 and "--residual" in sys.argv:
        launch(z, x, z)
    x = z
checked(acl.rt.synchronize_stream(stream))
