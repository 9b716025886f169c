# Save the inputs of a kernel that hangs or fails, to replay it elsewhere.
#   msdump run -c crashing-kernel.yaml -- ./app

select:
  kernels: ["Softmax*"]

dump:
  outputs: false        # a kernel that fails has no useful outputs
  max_bytes: 4GiB       # this must hold every launch up to the bad one; use `skip` to leave out early ones
