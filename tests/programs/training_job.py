"""One rank of a torchrun job. Its DataLoader workers launch too. Prints a line for each launch."""

import os

import torch
import torch.distributed as dist
from target import Device, ok, upload


def launch(name):
    device = Device(int(os.environ["LOCAL_RANK"]))
    label = f"{name}-of-rank-{os.environ['RANK']}"
    device.launch("nothing", upload(label.encode()))
    ok(device.sync())
    os.write(1, f"{label} {os.getpid()}\n".encode())


class Samples(torch.utils.data.Dataset):
    def __len__(self):
        return 4

    def __getitem__(self, index):
        launch(f"sample-{index}")
        return torch.tensor(float(index))


if __name__ == "__main__":
    dist.init_process_group("gloo")
    launch("start")
    for step, batch in enumerate(torch.utils.data.DataLoader(Samples(), num_workers=2)):
        dist.all_reduce(batch)
        assert batch.item() == step * dist.get_world_size()
        launch(f"step-{step}")
    dist.destroy_process_group()
