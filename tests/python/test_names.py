"""The names that users' programs rely on. One that changes needs an entry in CHANGELOG.md."""

import inspect
import json
import re

import pytest
from conftest import CHEST, ROOT

import voxhalo

LUNGS = CHEST.with_name("chest_lungs.nii.gz")
# What may be given by position, in its order. packaging/names.txt adds the steps' functions.
POSITIONS = {
    "run halo": "image steps images",
    "recipe": "image name",
    "read list_series": "path",
    "write": "image path",
    "mesh": "mask path",
    "stats": "labels image",
    "compare": "a b",
    "Image": "array",
    "LabelNames": "names",
    "release_memory": "",
}
RECORD = (ROOT / "packaging/names.txt").read_text()
for function, argument in re.findall(r"^voxhalo\.(\w+) argument \d+: (\w+)", RECORD, re.M):
    POSITIONS[function] = f"{POSITIONS.get(function, '')} {argument}"
KEYWORDS = {
    "read": "volume series even_slices spacing orientation labels names threads",
    "list_series": "threads",
    "write": "like names threads",
    "mesh": "smooth",
    "halo": "spacing orientation volume_axis names",
    "stats": "percentiles below",
    "compare": "kind tolerance",
    "Image": "spacing orientation affine content names",
    "LabelNames": "colours",
}
BASES = {
    "Error": [Exception],
    "ArgumentError": [voxhalo.Error, ValueError],
    "DataError": [voxhalo.Error, ValueError],
    "FileError": [voxhalo.Error, OSError],
    "DeviceError": [voxhalo.Error, RuntimeError],
    "OutOfMemoryError": [voxhalo.Error, MemoryError],
    "Note": [UserWarning],
}


def public(namespace):
    return {name for name in dir(namespace) if not name.startswith("_")}


def parameters(name, kind):
    signature = inspect.signature(getattr(voxhalo, name))
    return [each.name for each in signature.parameters.values() if each.kind.name == kind]


def test_the_package():
    names = {*" ".join(POSITIONS).split(), *BASES, "ImageLike", "Settings", "StepSettings"}
    assert public(voxhalo) == set(voxhalo.__all__) == names
    assert {name: list(getattr(voxhalo, name).__bases__) for name in BASES} == BASES
    attributes = {"affine", "array", "content", "dtype", "names", "shape", "spacing", "with_array"}
    assert public(voxhalo.Image) == attributes


def test_parameters():
    for names, expected in POSITIONS.items():
        for name in names.split():
            assert parameters(name, "POSITIONAL_OR_KEYWORD") == expected.split()
    for name, expected in KEYWORDS.items():
        assert set(parameters(name, "KEYWORD_ONLY")) == set(expected.split())
    settings = {"spacing", "orientation", "volume_axis", "names", "device", "threads", "gpu_memory"}
    assert voxhalo.Settings.__optional_keys__ == settings
    assert voxhalo.StepSettings.__optional_keys__ == {*settings, "results"}


@pytest.mark.parametrize(
    "steps", ["threshold --method otsu", "threshold --classes 2", "nan --to 0"]
)
def test_results_have_the_commands_keys(command, steps):
    step = json.loads(command("run", CHEST, *steps.split(), "-o", "a.nii", "--json"))["steps"][0]
    results = {}
    voxhalo.run(CHEST, steps, results=results)
    assert results.items() >= step["results"].items()
    own = {"name", "recipe", "results", "table"}
    assert set(results) - set(step["results"]) == set(step) - own


def test_compare_has_the_commands_keys(command):
    reply = json.loads(command("compare", LUNGS, LUNGS, "--tolerance", 2, "--json"))
    for key in ("a", "b", "preview", "table_file", "device"):
        del reply[key]
    figures = {key: value for key, value in reply.items() if not key.endswith("_ms")}
    assert voxhalo.compare(LUNGS, LUNGS, tolerance=2) == figures
