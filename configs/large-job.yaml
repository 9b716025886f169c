# A few launches from the middle of a long job with many ranks.
#   msdump run -c large-job.yaml -- torchrun --nproc-per-node 8 train.py

select:
  kernels: ["FlashAttention*", "MatMul*"]
  exclude: ["*Grad*"]   # the forward pass only
  ranks: [0, 1]         # from RANK, RANK_ID or the MPI launcher's variable
  skip: 200             # matching launches to pass over in each process, such as the warm-up
  count: 4

dump:
  max_bytes: 8GiB       # shared by all ranks; a tensor that has not changed is stored once
  stream_timeout: 120s  # a collective queued before the launch may wait for a slow rank
