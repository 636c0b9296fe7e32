"""The wheel carries a licence for all that it holds."""

import re
from importlib.metadata import files

PROJECTS = {
    **dict.fromkeys(["libdcmdata", "libdcmimgle", "libdcmjpeg", "libdcmjpls"], "dcmtk"),
    **dict.fromkeys(["libdcmtkcharls", "libijg", "liboflog", "libofstd"], "dcmtk"),
    "libbz": "bzip2",
    "libicudata": "icu",
    "libicuuc": "icu",
    "liblzma": "xz",
    "libopenjp": "openjpeg",
    "libxml": "libxml2",
    "libisal": "isa-l",
    "libjansson": "jansson",
    "libnifti": "nifticlib",
    "libpng": "libpng",
    "libznz": "nifticlib",
}


def licence_of(project):
    own = [file for file in files("voxhalo") if file.parent.parts[-2:] == ("licenses", project)]
    return "".join(file.read_text() for file in own)


def test_every_bundled_library_has_its_licence():
    bundled = [file.name for file in files("voxhalo") if file.parts[0] == "voxhalo.libs"]
    assert bundled
    for name in bundled:
        assert "copyright" in licence_of(PROJECTS[re.match("[a-z]+", name)[0]]).lower(), name


def test_the_code_in_the_binding_has_its_licences():
    assert "Wenzel Jakob" in licence_of("nanobind")
    robin_map = licence_of("robin_map")
    assert robin_map.startswith("MIT License\n")
    assert "Goetghebuer-Planchon" in robin_map
    assert robin_map.endswith("SOFTWARE.\n")


def test_the_cuda_runtime_has_its_notice():
    by_name = {file.name: file for file in files("voxhalo")}
    has_cuda = b"cudaMalloc" in by_name["libvoxhalo-python.so"].read_binary()
    assert ("NOTICE-CUDA" in by_name) == has_cuda
