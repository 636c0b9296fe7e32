"""Operations paired with images: the lists that the CPU and GPU suites share."""

from dataclasses import dataclass, replace

from anatomy import AnatomyImage
from images import Image, Shape
from operations import Operation

GAUSSIAN, MEDIAN, LABEL = Operation("gaussian", 1), Operation("median", 3), Operation("label", 6)
THRESHOLD, OTSU, GROW = Operation("threshold"), Operation("otsu"), Operation("grow")
FILL, DISTANCE, DILATE = Operation("fill"), Operation("distance"), Operation("dilate", 3)


@dataclass(frozen=True)
class Workload:
    operation: Operation
    image: Image
    baseline: "Workload | None" = None  # the ordinary case that this one varies

    def __str__(self) -> str:
        return f"{self.operation} {self.image}"

    def shrunk(self, factor: int) -> "Workload":
        baseline = self.baseline and self.baseline.shrunk(factor)
        return replace(self, image=self.image.shrunk(factor), baseline=baseline)

    def varied(self, change: Operation | Image) -> "Workload":
        if isinstance(change, Operation):
            return Workload(change, self.image, self)
        return Workload(self.operation, change, self)


def main_steps(image: Image) -> list[Workload]:
    return [
        Workload(GAUSSIAN, image.of("float32")),
        *(Workload(each, image) for each in (MEDIAN, THRESHOLD, GROW)),
        *(Workload(each, image.of("mask")) for each in (LABEL, DISTANCE)),
    ]


def general_cases(shape: Shape, odd: Shape) -> list[Workload]:
    baselines = main_steps(Image("chest", shape))
    gaussian, median, threshold, grow, *_ = baselines
    wider = Workload(Operation("gaussian", 2), gaussian.image)
    return [
        *(each.varied(replace(each.image, shape=odd)) for each in baselines),
        *(
            each.varied(replace(each.operation, border=border))
            for each in (gaussian, median)
            for border in ("nearest", "mirror", "constant")
        ),
        gaussian.varied(gaussian.image.of("int16")),
        *(
            each.varied(each.image.of(dtype))
            for each in (gaussian, median, threshold, grow)
            for dtype in ("uint8", "uint16")
        ),
        *(wider.varied(Operation("gaussian", sigmas)) for sigmas in ((2, 2, 0.5), (0.5, 1, 2))),
        *(median.varied(Operation("median", widths)) for widths in ((3, 3, 1), (1, 3, 3))),
    ]


def hard_patterns(shape: Shape) -> list[Workload]:
    _, median, _, grow, label, distance = main_steps(Image("chest", shape))

    def on(pattern: str, each: Workload) -> Workload:
        return each.varied(replace(each.image, pattern=pattern))

    return [
        *(
            on(name, each)
            for name in ("serpentine", "checkerboard", "noise")
            for each in (grow, label, distance)
        ),
        *(on("constant", each) for each in (median, grow, label)),
    ]


def on_scan(shape: Shape) -> list[Workload]:
    scan = AnatomyImage("ct", shape)
    return [*main_steps(scan), Workload(OTSU, scan), Workload(FILL, scan.of("mask"))]
