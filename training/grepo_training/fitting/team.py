"""The processes that train together under `torchrun`, and the device of each."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor, distributed

from grepo_indexer.errors import InputError


@dataclass(frozen=True, slots=True)
class Team:
    rank: int = 0
    size: int = 1
    device: str = "cpu"

    def add_up(self, tensors: Sequence[Tensor]) -> None:
        """Replaces each with its sum over all processes."""
        if self.size > 1:
            joined = torch.cat([tensor.flatten() for tensor in tensors])
            distributed.all_reduce(joined)
            parts = torch.split(joined, [tensor.numel() for tensor in tensors])
            for tensor, part in zip(tensors, parts, strict=True):
                tensor.copy_(part.view_as(tensor))

    def seed(self, number: int) -> None:
        """As `torch.manual_seed`, which takes milliseconds."""
        torch.default_generator.manual_seed(number)
        if self.device != "cpu":
            torch.cuda.manual_seed(number)


ALONE = Team()


def lone_team(device: str, gpu: int = 0) -> Team:
    """`device` is `cpu`, `cuda`, or `auto` for a GPU if there is one."""
    if device == "cuda" and not torch.cuda.is_available():
        raise InputError("torch finds no GPU: install a CUDA build of it, or pass --device cpu")
    if device == "cpu" or not torch.cuda.is_available():
        return ALONE
    if gpu >= torch.cuda.device_count():
        raise InputError("there are more processes than GPUs: start fewer, or pass --device cpu")
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # Its sums can then be repeated.
    torch.cuda.set_device(gpu)
    return Team(device=f"cuda:{gpu}")


@contextmanager
def joined_team(device: str) -> Iterator[Team]:
    team = lone_team(device, int(os.environ.get("LOCAL_RANK", 0)))
    if (size := int(os.environ.get("WORLD_SIZE", 1))) == 1:
        yield team
        return
    distributed.init_process_group("gloo" if team.device == "cpu" else "nccl")
    try:
        yield Team(distributed.get_rank(), size, team.device)
    finally:
        distributed.destroy_process_group()
