# List every launch with its arguments, and save no tensors. No launch waits for msdump.
# Use it to find the kernel's name and the launch that you want to dump.
#   msdump run -c trace-only.yaml -o trace -- ./app
#   msdump ls trace

mode: trace
