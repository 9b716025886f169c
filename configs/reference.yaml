# Every key of a session file, at its default. Copy it and keep only what you change.
#   msdump run -c reference.yaml -- ./app
# Flags override this file. Paths are relative to this file.

output:                 # the capture folder; msdump-DATE-TIME when empty
command:                # such as [./app, --steps, "10"]; a command after -- replaces it
env: {}                 # added to the program's environment
sim: false              # true runs the program on the simulated runtime
mode: dump              # dump saves tensors; trace only lists launches; flight keeps the last ones
profile: false          # true times each launch, for `msdump stats`
graphs: false           # true dumps the selected kernels of graphs too, at each execution

# Which launches to dump. The others are still listed. An empty filter selects every launch.
select:
  kernels: []           # globs, matched against the entry name and the operator name
  operator: []          # globs, matched against the aclnn call and the operator's type
  exclude: []           # globs for kernels to leave out, even if `kernels` matches them
  tiling_keys:          # keys and ranges, such as "1-3;7"
  devices: []
  ranks: []
  skip: 0               # per process, counted after the filters
  count:                # the most launches to dump per process; no limit when empty
  scopes: []            # globs on the names that the program gives to `msdump.scope`

# A selected launch is dumped only if it meets all of these conditions.
trigger:
  nan: false            # the launch produces NaN or infinity from finite inputs
  dtype:                # for `nan`: the type to assume for tensors whose type is not known
  first:                # dump only the first launch of each `kernel`, tiling `key` or `shape`
  when: []              # such as "tiling.rows > 128"
  marks: []             # globs on the messages of mstx ranges
  stop: false           # end the program once `count` launches are dumped

dump:
  outputs: true         # false saves inputs only
  max_bytes:            # for the whole run; 1GiB when empty; a launch that does not fit is only listed
  max_guess: 16MiB      # how much to save of a tensor in a memory pool when its size is not known
  store: tensors        # stats keeps only a hash and a few numbers per tensor
  stacks: false         # true saves where in the program each dumped launch was made
  stream_timeout: 10s   # how long to wait for the work queued before a launch
  kernel_timeout: 60s   # how long to wait for the kernel's outputs
  wait: false           # true synchronises the stream around each dumped launch
  ring_bytes: 100MiB    # the pinned host memory that receives the copies, per process
  graph_bytes: 256MiB   # the most device memory that `graphs` takes, per process

# For `mode: flight`.
flight:
  launches: 64          # how many launches to keep, per process
  max_bytes: 256MiB     # the pinned memory for their inputs, per process
  hang_seconds: 60s     # a launch that runs for this long counts as hung
  outputs: false        # true keeps their outputs too

metadata: []            # kernels' .json files, op-info files, or folders that hold them
kernels: {}             # names, types and shapes of arguments: see one-kernel.yaml
