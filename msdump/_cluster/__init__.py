"""Replays on a Dask cluster. The client chooses what runs, and each worker fetches the files that it needs."""
