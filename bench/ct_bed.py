"""The test bed of the CT recipes: real scans, their references, and changed copies of them."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from images import Array
from scipy import ndimage

# The bits of a reference.
RIGHT, LEFT, LUNG, BONE, TABLE = 1, 2, 4, 8, 16

# No recipe was adjusted to these scans.
HELD_OUT = {"sarcoma_002", "sarcoma_035"}
ANGIOGRAMS = {"chest_cta"}
TOTALSEGMENTATOR_BONES = [*range(25, 51), *range(69, 79), *range(91, 118)]
LUNG_SEEDS = {  # i, j, k
    "chest_cta": (6, 35, 108),
    "sarcoma_005": (1, 49, 60),
    "3DCT_lung_baseline_small": (28, 50, 35),
}


@dataclass(frozen=True)
class Case:
    """The axes are i, j and k, and run along R, A and S."""

    scan: str
    change: str
    voxels: Array
    reference: Array
    spacing: tuple[float, ...]

    def ml(self, mask: Array) -> float:
        return float(np.count_nonzero(mask) * np.prod(self.spacing) / 1000)

    def has(self, bit: int) -> Array:
        return np.asarray(self.reference & bit != 0)


def array_of(image: sitk.Image) -> Array:
    return np.asarray(sitk.GetArrayFromImage(image).T)


def image_of(voxels: Array, spacing: tuple[float, ...]) -> sitk.Image:
    image = sitk.GetImageFromArray(voxels.T)
    image.SetSpacing(spacing)
    image.SetDirection((-1, 0, 0, 0, -1, 0, 0, 0, 1))
    return image


def in_ras(image: sitk.Image) -> Array:
    return array_of(sitk.DICOMOrient(image, "RAS"))


def labelled(name: str, labels: Array) -> Array:
    """The reference bits from the labels that were published with a scan."""
    bones: list[int] = []
    if name == "chest_4mm":
        labels, right, left = labels & 255, [12, 13, 14], [9, 10, 11]
    elif name == "CTChest4":
        right, left = [5], [6]
    else:
        right, left, bones = [12, 13, 14], [10, 11], TOTALSEGMENTATOR_BONES
    parts = {RIGHT | LUNG: right, LEFT | LUNG: left, BONE: bones}
    return np.sum([bits * np.isin(labels, listed) for bits, listed in parts.items()], 0, np.uint8)


def grown_lung(image: sitk.Image, seed: tuple[int, int, int]) -> Array:
    air = sitk.ConnectedThreshold(image, [seed], -1100, -500)
    return np.uint8(LUNG) * in_ras(sitk.BinaryFillhole(air))


def table_of(case: Case) -> Array:
    """All that is denser than -500 HU and over 10 mm from the patient, such as blankets too.

    The patient is each thick part that holds lung, or is two thirds fat and muscle.
    """
    solid = case.voxels > -500

    def within(mask: Array, mm: float) -> Array:
        return np.asarray(ndimage.distance_transform_edt(~mask, case.spacing) <= mm)

    parts, count = ndimage.label(within(~within(~(solid | case.has(LUNG)), 7), 7))
    is_soft = ndimage.mean(abs(case.voxels + 25) < 125, parts, range(1, count + 1)) > 2 / 3
    patient = np.isin(parts, [*np.flatnonzero(is_soft) + 1, *np.unique(parts[case.has(LUNG)])])
    patient = ndimage.binary_fill_holes(patient & (parts > 0), axes=(0, 1))
    return np.asarray(solid & ~within(patient, 10))


def read_scan(path: Path, labels: Path | None = None) -> Case:
    name, image = path.name.split(".")[0], sitk.ReadImage(path, sitk.sitkInt16)
    voxels = in_ras(image)
    reference = np.zeros(voxels.shape, np.uint8)
    if labels:
        reference = labelled(name, in_ras(sitk.ReadImage(labels)))
    elif name in LUNG_SEEDS:
        reference = grown_lung(image, LUNG_SEEDS[name])
    case = Case(name, "whole", voxels, reference, sitk.DICOMOrient(image, "RAS").GetSpacing())
    return replace(case, reference=reference | np.uint8(TABLE) * table_of(case))


def real_scans(folder: Path) -> Iterator[Case]:
    """Finds the scans by name, at any depth."""

    def find(name: str) -> Path:
        for path in sorted(folder.rglob(name)):
            return path
        raise SystemExit(f"{folder} holds no {name}; docs/recipes.md lists the scans")

    yield read_scan(find("chest_4mm.nrrd"), find("chest_4mm_labels.nrrd"))
    yield read_scan(find("CTChest4.nrrd"), find("Segmentation.seg.nrrd"))
    yield read_scan(find("abdomen_3mm.nii.gz"), find("abdomen_3mm_labels.nii.gz"))
    sarcomas = [f"sarcoma_{number:03}.nii.gz" for number in (2, 3, 5, 10, 12, 25, 35, 41, 47)]
    for name in "chest_cta.nii.gz", "head_tilted.nii.gz", "3DCT_lung_baseline_small.mha", *sarcomas:
        yield read_scan(find(name))


def cut(case: Case, box: list[slice], change: str) -> Case:
    voxels, reference = case.voxels[tuple(box)], case.reference[tuple(box)]
    return replace(case, change=change, voxels=voxels, reference=reference)


def side_cuts(case: Case) -> Iterator[Case]:
    """Takes 1, 3, 5 and 7 tenths off each of the six sides."""
    for axis, length in enumerate(case.voxels.shape):
        for off in (length * tenths // 10 for tenths in (1, 3, 5, 7)):
            for kept in slice(off, None), slice(length - off):
                yield cut(case, [slice(None)] * axis + [kept], "cut")


def random_box(case: Case, random: np.random.Generator) -> Case:
    """A box at least 3 cm wide. Each of its faces is cut with a chance of two in three."""
    box = []
    for length, spacing in zip(case.voxels.shape, case.spacing, strict=True):
        width = int(np.ceil(30 / spacing))
        first, last = sorted(random.integers(0, length - width + 1, 2))
        keeps = random.random(2) < 1 / 3
        box.append(slice(0 if keeps[0] else first, None if keeps[1] else last + width))
    return cut(case, box, "cut")


def thickened(case: Case, mm: float) -> Case:
    count = round(mm / case.spacing[2])
    if not 1 < count <= case.voxels.shape[2] // 2:
        return case

    def averaged(voxels: Array) -> Array:
        kept = voxels[..., : voxels.shape[2] // count * count]
        return np.asarray(kept.reshape(*kept.shape[:2], -1, count).mean(-1))

    bits = [bit * (averaged(case.has(bit)) >= 0.5) for bit in (RIGHT, LEFT, LUNG, BONE, TABLE)]
    spacing = (*case.spacing[:2], case.spacing[2] * count)
    voxels = averaged(case.voxels).round().astype(np.int16)
    return replace(case, voxels=voxels, reference=np.sum(bits, 0, np.uint8), spacing=spacing)


def degraded(case: Case, random: np.random.Generator) -> Case:
    """Gives a case thick slices, noise or padding, or several of them."""
    kinds = random.integers(1, 8)
    if kinds & 1:
        case = thickened(case, random.choice([6, 8, 10]))
    voxels, reference = case.voxels, case.reference
    if kinds & 2:
        noise = random.normal(0, random.choice([10, 20, 40]), voxels.shape)
        voxels = (voxels + noise * (voxels > -1500)).round().astype(np.int16)
    if kinds & 4:
        margins = random.integers(0, 12, (3, 2))
        value = random.choice([-1000, -1024, -2048, -3024])
        value = voxels.min() if voxels.min() <= -1500 else value
        voxels, reference = (
            np.pad(voxels, margins, constant_values=value),
            np.pad(reference, margins),
        )
    return replace(case, change="degraded", voxels=voxels, reference=reference)


def cases_of(scan: Case, boxes: int, seed: int) -> Iterator[Case]:
    random = np.random.default_rng([seed, zlib.crc32(scan.scan.encode())])
    yield scan
    yield from side_cuts(scan)
    for _ in range(boxes):
        yield random_box(scan, random)
        yield degraded(random_box(scan, random) if random.random() < 2 / 3 else scan, random)


def write_turned(case: Case, path: Path, random: np.random.Generator) -> None:
    """Writes the case in one of the 48 orientations."""
    letters = "".join(random.choice(list(pair)) for pair in random.permutation(["RL", "AP", "SI"]))
    sitk.WriteImage(sitk.DICOMOrient(image_of(case.voxels, case.spacing), letters), path)
