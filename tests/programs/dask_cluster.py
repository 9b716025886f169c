"""A scheduler and two workers on loopback, with no dashboard. It prints its address, and runs until its input ends."""

import sys

from distributed import LocalCluster

if __name__ == "__main__":
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        local_directory="scratch",
    ) as cluster:
        print(cluster.scheduler_address, flush=True)
        sys.stdin.read()
