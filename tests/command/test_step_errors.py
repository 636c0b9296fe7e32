"""Wrong uses of the steps. Faults in the data are beside each step."""

import pytest
from images import blobs, refusal

GROW = "grow --seed 1,2,3"

# The steps, and what the message must name besides the step.
WRONG_LINES = [
    ("nlm --patch 4", "odd"),
    ("nlm --patch 13", "11"),
    ("nlm --search 0", "--search"),
    ("nlm --search 5mm", "voxels"),
    ("nlm --noise -1", "--noise"),
    ("nlm --noise nan", "--noise"),
    ("bilateral", "--sigma"),
    ("bilateral --sigma 1 --noise inf", "--noise"),
    ("diffuse --iterations 0", "--iterations"),
    ("diffuse --iterations 1001", "1000"),
    ("gradient", "--sigma"),
    ("gradient --sigma -1", "--sigma"),
    ("vesselness", "--sigmas"),
    ("vesselness --sigma 1", "--sigmas"),
    ("vesselness --sigmas 1,0", "above 0"),
    ("vesselness --sigmas 1 --contrast 0", "--contrast"),
    ("threshold --method lee", "li"),
    ("threshold --method yen --lower 5", "--lower"),
    ("threshold --classes 1", "--classes"),
    ("threshold --classes 0", "--classes"),
    ("threshold --classes 33", "32"),
    ("threshold --classes 2.5", "--classes"),
    ("threshold --classes 3 --method li", "otsu"),
    ("threshold --classes 3 --upper 5", "--upper"),
    ("hysteresis --low 1", "--high"),
    ("hysteresis --high 1", "--low"),
    ("hysteresis --low 2 --high 1", "--low 2"),
    ("hysteresis --low nan --high 1", "--low"),
    ("hysteresis --low 1 --high 2 --connectivity 7", "26"),
    (f"{GROW} --confidence -1", "--confidence"),
    (f"{GROW} --confidence 2 --lower 0", "--confidence"),
    (f"{GROW} --confidence 2 --tolerance 5", "--confidence"),
    (f"{GROW} --confidence 2 --iterations -1", "--iterations"),
    (f"{GROW} --confidence 2 --iterations 1001", "1000"),
    (f"{GROW} --confidence 2 --radius 101", "100"),
    (f"{GROW} --confidence 2 --radius 1.5", "--radius"),
    (f"{GROW} --lower 0 --iterations 2", "--confidence"),
    (f"{GROW} --lower 0 --radius 2", "--confidence"),
    (f"{GROW} --lower 0 --tighten lower", "--max-volume"),
    (f"{GROW} --lower 0 --max-volume 5 --tighten both", "upper"),
    (f"{GROW} --lower 0 --max-volume -5", "--max-volume"),
    (f"{GROW} --lower 0 --max-volume 5mm", "vox"),
    ("grow --confidence 2", "--seed"),
    ("grow-labels", "--seeds"),
    ("grow-labels --seeds @nothing", "nothing"),
    ("grow-labels --seeds @input --connectivity 5", "26"),
    ("watershed", "--seeds"),
    ("split --depth -1", "--depth"),
    ("split --depth 2vox", "one number"),
    ("keep", "--largest"),
    ("keep --connectivity 26", "--min-volume"),
    ("keep --largest 0", "--largest"),
    ("keep --largest -1", "--largest"),
    ("keep --min-volume -1", "--min-volume"),
    ("keep --min-volume big", "--min-volume"),
    ("keep --not-touching xy", "left"),
    ("keep --not-touching left,", "--not-touching"),
    ("keep --largest 1 --connectivity 7", "26"),
    ("fill --per-slice z", "axial"),
    ("fill --per-slice", "--per-slice"),
    ("fill --connectivity 7", "26"),
    ("fill --connectivity 0", "6, 18 or 26"),
    ("label --connectivity 1", "give 6"),
    ("label --connectivity 2", "give 18, or 8 in 2D"),
    (f"{GROW} --lower 0 --connectivity 3", "give 26"),
    ("dilate", "--radius"),
    ("erode --radius -1", "--radius"),
    ("open --radius 2ml", "--radius"),
    ("close --radius 1,2,3,4", "--radius"),
    ("close --radius nan", "--radius"),
    ("mesh", "FILE"),
    ("mesh a.stl --smooth -1", "--smooth"),
    ("mesh a.stl --smooth 1001", "1000"),
    ("mesh a.stl --smooth 0.5", "--smooth"),
    ("distance --signed=yes", "--signed"),
    ("distance --singed", "did you mean --signed?"),
    ("skeleton --connectivity 6", "--connectivity"),
    ("and", "IMAGE"),
    ("or @nothing", "nothing"),
    ("subtract", "IMAGE"),
    ("invert --within @input", "--within"),
    ("mask --outside 0", "IMAGE"),
    ("mask @input --outside air", "--outside"),
    ("rescale --slope nan", "--slope"),
    ("rescale --offset inf", "--offset"),
    ("window --lower 0", "--upper"),
    ("window --lower 5 --upper 5", "--lower"),
    ("window --lower 5 --upper 1", "--lower"),
    ("window --lower 0 --upper inf", "--upper"),
    ("nan", "--to"),
    ("nan --to nan", "--to"),
]


@pytest.mark.parametrize(("steps", "words"), WRONG_LINES)
def test_wrong_use_is_found_before_the_input_is_opened(voxhalo, steps, words):
    message = voxhalo.fails("run", "missing.nii", *steps.split(), "-o", "out.nii", status=2)
    assert message.count("\n") == 1
    assert steps.split()[0] in message
    assert words in message


@pytest.mark.parametrize("words", ["and", "or", "subtract", "mask", "grow-labels --seeds"])
def test_a_missing_second_image_is_named(voxhalo, words):
    assert "missing.nii" in refusal(voxhalo, blobs((5, 4, 3)), *words.split(), "missing.nii")


@pytest.mark.parametrize(
    "words",
    ["hysteresis --low 1 --high 2", "grow-labels --seeds @input", "keep --largest 1", "fill"],
)
def test_2d_connectivity_is_refused_in_3d(voxhalo, words):
    message = refusal(voxhalo, blobs((5, 4, 3)), *words.split(), "--connectivity", 8, status=2)
    assert "26" in message
