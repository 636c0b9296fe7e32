"""grow-labels on the synthetic chest, from seeds deep inside the air and the lungs."""

from dataclasses import dataclass, field

from images import Array, device_of
from library import Library
from operations import Argument, Arguments, Operation

SEED_DEPTH = 25 / 512  # of the image's width


@dataclass(frozen=True)
class GrowLabels(Operation):
    """`library` makes the seeds, which is not timed."""

    has_peers = False
    name: str = "grow-labels"
    library: Library = field(kw_only=True)

    def arguments(self, image: Array) -> Arguments:
        erode = f"erode --radius {SEED_DEPTH * image.shape[-1]:g}vox"
        steps = f"gaussian --sigma 1vox threshold --method li invert {erode} label"
        seeds = self.library.prepare(steps, image, device_of(image))
        return {"seeds": Argument(seeds.to_array(seeds.run()))}

    def steps(self, image: Array) -> str:
        return "grow-labels --seeds @seeds"
