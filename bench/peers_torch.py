"""Resampling and the value steps in PyTorch, on tensors that share the arrays' memory."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any, TypeAlias

import numpy
from images import Array, ArrayModule, Shape
from operations import Method, Operation
from peers_resampling import labels_in
from resampling_operations import PERCENTILES, Rotation, Zoom, addend, centre, rotation

Tensor: TypeAlias = Any
MOST_ELEMENTS = 2**31 - 1  # in one interpolated batch, which is then 8 GiB at most


class Torch:
    """`methods` and `batch_methods` are peers. They differ only for labels and scores."""

    def __init__(self, xp: ArrayModule, threads: int) -> None:
        self.xp, self.threads = xp, threads

    def load(self, array: Array) -> Tensor:
        import torch

        torch.set_num_threads(self.threads)
        self.torch, self.functional = torch, torch.nn.functional
        self.method = partial(Method, to_array=self.xp.from_dlpack)
        return torch.from_dlpack(array)

    def linear(self, volumes: Tensor, shape: Shape) -> Tensor:
        resize = self.functional.interpolate
        return resize(volumes[None], shape, mode="trilinear", align_corners=False)[0]

    def rotated(self, operation: Rotation, image: Tensor) -> Tensor:
        """Broadcasting makes the grid in one pass, where `affine_grid` multiplies matrices."""
        middle = centre(image)
        columns = (rotation() / middle[:, None])[::-1].T
        k, j, i = (
            self.torch.from_numpy(numpy.outer(numpy.arange(n) - c, column)).float().to(image.device)
            for n, c, column in zip(image.shape, middle, columns, strict=True)
        )
        grid = k[:, None, None] + (j[:, None] + i)
        outside = operation.outside_value(image)
        shifted = (image - outside).float()[None, None]  # The padding can only be 0.
        result = self.functional.grid_sample(shifted, grid[None], align_corners=True)
        return result[0, 0].add_(outside)

    def scores(self, image: Tensor, classes: Tensor, start: int, count: int) -> Tensor:
        """So many volumes of scores, or of one-hot labels. Only a GPU gains from float16."""
        if image.ndim == 4:
            volumes = image[start : start + count]
            return volumes if image.is_cuda else volumes.float()
        one_hot = image == classes[start : start + count, None, None, None]
        return one_hot.half() if image.is_cuda else one_hot.float()

    def argmax_in_batches(self, image: Tensor, classes: Tensor, shape: Shape, count: int) -> Tensor:
        torch = self.torch
        for start in range(0, len(classes), count):
            volumes = self.linear(self.scores(image, classes, start, count), shape)
            values, indices = volumes.max(0) if count > 1 else (volumes[0], 0)
            winners = classes[start:][indices]
            del volumes, indices
            if start == 0:
                best, labels = values, winners.expand(shape).contiguous()
            else:
                torch.where(values > best, winners, labels, out=labels)
                torch.maximum(best, values, out=best)
        return labels

    def argmax_method(self, operation: Zoom, array: Array, count: int) -> Method:
        image = self.load(array)
        numbers = list(range(len(array))) if array.ndim == 4 else labels_in(array)
        classes = self.torch.tensor(numbers, dtype=self.torch.uint8, device=image.device)
        shape = operation.shape(array)
        return self.method(lambda: self.argmax_in_batches(image, classes, shape, count))

    def clipped(self, image: Tensor) -> Tensor:
        """`quantile` refuses large inputs, and on a GPU `kthvalue` is slower than sorting."""
        flat = image.ravel()
        ordered = flat.sort().values if image.is_cuda else None
        bounds = []
        for percent in PERCENTILES:
            rank, fraction = divmod(percent / 100 * (len(flat) - 1), 1)
            below, above = (
                float(flat.kthvalue(n + 1).values if ordered is None else ordered[n])
                for n in (int(rank), int(rank) + 1)
            )
            bounds.append(below + fraction * (above - below))
        return image.float().clamp(*bounds)

    def normalized(self, image: Tensor) -> Tensor:
        values = image.float()
        std, mean = self.torch.std_mean(values, correction=0)
        return (values - mean).div_(std)

    def methods(self, operation: Operation, array: Array) -> Iterator[Method]:
        image = self.load(array)
        match operation:
            case Zoom(name="linear"):
                shape = operation.shape(array)
                yield self.method(lambda: self.linear(image.float()[None], shape)[0])
                if array.shape == tuple(2 * length for length in shape):
                    yield self.method(lambda: self.functional.avg_pool3d(image.float()[None], 2)[0])
            case Zoom(name="labels" | "linear argmax"):
                yield self.argmax_method(operation, array, 1)
            case Rotation():
                yield self.method(lambda: self.rotated(operation, image))
            case Operation(name="clip"):
                yield self.method(lambda: self.clipped(image))
            case Operation(name="normalize"):
                yield self.method(lambda: self.normalized(image))
            case Operation(name="cast"):
                yield self.method(lambda: image.round().short())
            case Operation(name="plus"):
                yield self.method(partial(image.add, self.load(addend(array))))
            case Operation(name="argmax"):
                yield self.method(lambda: image.argmax(0))
                yield self.method(lambda: image.max(0).indices)

    def batch_methods(self, operation: Operation, array: Array) -> Iterator[Method]:
        """Interpolates as many volumes at once as 32-bit indices allow."""
        if isinstance(operation, Zoom) and operation.name in ("labels", "linear argmax"):
            count = MOST_ELEMENTS // math.prod(operation.shape(array))
            yield self.argmax_method(operation, array, count)
