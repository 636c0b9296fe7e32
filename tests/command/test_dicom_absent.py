"""A build without DCMTK and OpenJPEG says so."""

import pytest
from conftest import PROGRAM, Command


@pytest.mark.parametrize("path", ["study", "study/series/IM1"])
def test_the_error_says_what_to_install(tmp_path, path):
    program = PROGRAM.with_name("voxhalo_without_dicom")
    if not program.exists():
        pytest.skip(f"{program.name} is missing; build with -DVOXHALO_TESTS=ON")
    (tmp_path / "study/series").mkdir(parents=True)
    (tmp_path / "study/series/IM1").write_bytes(bytes(128) + b"DICM" + bytes(300))
    message = Command(program, tmp_path).fails("info", path, status=3)
    assert "built without DCMTK and OpenJPEG; install libdcmtk-dev and libopenjp2-7-dev" in message
    assert "dcm2niix -z y -o . 'study" in message
