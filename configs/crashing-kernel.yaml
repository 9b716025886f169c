# Save the inputs of a kernel that hangs or fails, to replay it elsewhere.
#   msdump run -c crashing-kernel.yaml -- ./app

select:
  kernels: ["Softmax*"]

dump:
  outputs: false        # inputs are saved before each launch, and nothing waits for the kernel to end
  max_bytes: 4GiB       # must cover the launches up to the bad one; `skip` passes over early ones
