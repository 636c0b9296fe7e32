"""CPack's tarball and .deb are unpacked, never installed, so that the system stays as it is."""

import gzip
import re
import shutil
import stat
from pathlib import Path

import numpy as np
import pytest
from conftest import (
    BUILD,
    CHEST,
    ROOT,
    SOVERSION,
    assert_example_works,
    assert_is_the_sample_lung,
    build_project,
    libraries,
    run,
    voxels,
)
from dicom_series import scan, write_series


def pack(generator, folder):
    cpack = ["cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", folder]
    run("sh", "-c", 'umask 077; "$@"', "sh", *cpack, cwd=folder)
    return next(folder.glob("voxhalo*"))


def files(tree):
    return {path.relative_to(tree) for path in tree.rglob("*") if not path.is_dir()}


@pytest.fixture(scope="module")
def tarball(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tarball")
    archive = pack("TGZ", folder)
    shutil.unpack_archive(archive, folder)
    return folder / archive.name.removesuffix(".tar.gz")


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    """Its /usr, with DEBIAN beside it."""
    if not Path("/etc/debian_version").exists():
        pytest.skip("a .deb is made only on Debian and its kin")
    folder = tmp_path_factory.mktemp("deb")
    run("dpkg-deb", "--raw-extract", pack("DEB", folder), folder / "root")
    return folder / "root/usr"


@pytest.fixture(params=["tarball", "deb"])
def unpacked(request):
    return request.getfixturevalue(request.param)


def test_the_command_and_the_library_work(unpacked, tmp_path):
    steps = ["grow", "--seed", "28,48,24", "--lower", -1100, "--upper", -500]
    run(unpacked / "bin/voxhalo", "run", CHEST, *steps, "-o", tmp_path / "mask.nii")
    assert_is_the_sample_lung(tmp_path / "mask.nii")
    examples = unpacked / "share/doc/voxhalo/examples"
    build_project(examples, tmp_path / "build", f"-DCMAKE_PREFIX_PATH={unpacked}")
    assert_example_works(tmp_path / "build/file_to_mask", tmp_path)


@pytest.mark.parametrize("syntax", ["implicit", "JPEG 2000"])
def test_the_command_reads_dicom(unpacked, tmp_path, syntax):
    write_series(tmp_path / "series", scan(), syntax=syntax)
    assert run(unpacked / "bin/voxhalo", "run", "series", "-o", "a.nii", cwd=tmp_path) == ""
    np.testing.assert_array_equal(voxels(tmp_path / "a.nii"), scan())


def test_binaries_are_stripped_and_need_neither_the_build_nor_cuda(unpacked):
    for binary in (unpacked / "bin/voxhalo", libraries(unpacked) / "libvoxhalo.so"):
        assert ".symtab" not in run("readelf", "--sections", binary)
        dynamic = run("readelf", "--dynamic", binary)
        assert not re.search(r"RPATH|RUNPATH|NEEDED.*(cuda|voxhalo)", dynamic)


def test_no_text_names_the_checkout_or_the_build(unpacked):
    assert run("grep", "-rIlF", "-e", ROOT, "-e", BUILD, unpacked, status=1) == ""


def test_the_tarball_is_the_installation(tarball, prefix, has_cuda):
    assert files(tarball) == files(prefix)
    assert (tarball / "share/doc/voxhalo/LICENSE").read_text() == (ROOT / "LICENSE").read_text()
    assert (tarball / "share/doc/voxhalo/NOTICE-CUDA").exists() == has_cuda


def test_the_deb_tells_dpkg_what_it_needs(deb, version):
    control = dict(re.findall(r"^(\S+): (.*)", (deb.parent / "DEBIAN/control").read_text(), re.M))
    assert (control["Package"], control["Version"]) == ("voxhalo", version)
    for library in ["libc6", "libisal", "libjansson", "libnifti2", "libpng", "zlib1g"]:
        assert library in control["Depends"]
    for library in ["libbz2", "libdcmtk", "libopenjp2", "libstdc++"]:
        assert library in control["Depends"]
    assert "-dev" not in control["Depends"]
    assert "ldconfig" in (deb.parent / "DEBIAN/triggers").read_text()
    shlibs = (deb.parent / "DEBIAN/shlibs").read_text()
    assert shlibs == f"libvoxhalo {SOVERSION} voxhalo (>= {version})\n"


def test_the_deb_is_laid_out_for_debian(deb, has_cuda):
    assert gzip.decompress((deb / "share/man/man1/voxhalo.1.gz").read_bytes()).startswith(b".TH")
    assert (deb / "share/zsh/vendor-completions/_voxhalo").is_file()
    notices = (deb / "share/doc/voxhalo/copyright").read_text()
    assert "Apache-2.0" in notices
    assert ("CUDA runtime" in notices) == has_cuda
    assert {stat.S_IMODE(path.stat().st_mode) for path in deb.rglob("*")} == {0o644, 0o755}
