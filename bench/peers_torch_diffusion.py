"""Perona-Malik diffusion in PyTorch, eager and compiled, by voxhalo's definition."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeAlias

from filter_operations import EDGE_IN_NOISES, Denoising
from images import Array
from operations import Method, Operation
from peers_torch import Tensor, Torch

TIME_STEP = 1 / 7

# Takes the image and -1 / K^2, which is a tensor so that another K is not compiled again.
Iteration: TypeAlias = Callable[[Tensor, Tensor], Tensor]


def flow(difference: Tensor, exponent: Tensor) -> Tensor:
    return difference * (difference * difference * exponent).exp()


def by_faces(image: Tensor, exponent: Tensor) -> Tensor:
    """Finds each face's flow once, which is the least arithmetic."""
    from torch.nn.functional import pad

    values, total = image.float(), 0
    for axis in range(3):
        flows = pad(flow(values.diff(dim=axis), exponent), (0, 0) * (2 - axis) + (1, 1))
        total = total + flows.diff(dim=axis)
    return values + TIME_STEP * total


def by_neighbours(image: Tensor, exponent: Tensor) -> Tensor:
    """Finds each flow from both sides, which compiles to one kernel without temporaries."""
    from torch.nn.functional import pad

    values, total = image.float(), 0
    for axis in range(3):
        widths = (0, 0) * (2 - axis) + (1, 1) + (0, 0) * axis
        padded = pad(values[None], widths, mode="replicate")[0]
        for start in (0, 2):
            total = total + flow(padded.narrow(axis, start, values.shape[axis]) - values, exponent)
    return values + TIME_STEP * total


def iterated(iteration: Iteration, count: int, image: Tensor, exponent: Tensor) -> Tensor:
    for _ in range(count):
        image = iteration(image, exponent)
    return image


class TorchDiffusion(Torch):
    def diffusion(self, compiles: bool, operation: Operation, array: Array) -> Iterator[Method]:
        if not (isinstance(operation, Denoising) and operation.name == "diffuse"):
            return
        image = self.load(array)
        edge = EDGE_IN_NOISES * operation.noise
        exponent = self.torch.tensor(-1 / edge**2, device=image.device)
        for iteration in (by_faces, by_neighbours):
            if compiles:
                mode = "max-autotune-no-cudagraphs"
                iteration = self.torch.compile(iteration, fullgraph=True, dynamic=False, mode=mode)
            yield self.method(partial(iterated, iteration, operation.amounts[0], image, exponent))
