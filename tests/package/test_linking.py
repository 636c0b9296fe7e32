"""Programs outside the checkout build against the installed library, and give the right mask."""

import re
import shlex
import shutil
import subprocess

import pytest
from conftest import (
    CHEST,
    DATA,
    ROOT,
    SONAME,
    WARNINGS,
    assert_example_works,
    build_project,
    libraries,
    run,
    voxels,
)

EXAMPLES = "share/doc/voxhalo/examples"
LANGUAGES = {"C": ("cc", "-std=c11", "main.c"), "CXX": ("c++", "-std=c++11", "main.cpp")}
each_language = pytest.mark.parametrize("language", LANGUAGES)
each_kind = pytest.mark.parametrize("kind", ["shared", "static"])


def write_project(folder, language, finding, target):
    source = LANGUAGES[language][2]
    shutil.copy(ROOT / "examples/file_to_mask.c", folder / source)
    (folder / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.22)
        project(user LANGUAGES {language})
        {finding}
        add_executable(main {source})
        target_link_libraries(main PRIVATE {target})
    """)


def configure(folder, prefix, finding, *options, status=0):
    write_project(folder, "C", finding, "voxhalo::voxhalo")
    options = [f"-Dvoxhalo_DIR={libraries(prefix)}/cmake/voxhalo", *options]
    said = run("cmake", "-S", folder, "-B", folder / "build", *options, status=status)
    return " ".join(said.split())


def assert_is_linked(program, kind):
    assert (f"[{SONAME}]" in run("readelf", "--dynamic", program)) == (kind == "shared")


@pytest.fixture(scope="module")
def examples(prefix, tmp_path_factory):
    build = tmp_path_factory.mktemp("examples")
    flags = " ".join(["-std=c11", *WARNINGS])
    build_project(
        prefix / EXAMPLES, build, f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_C_FLAGS={flags}"
    )
    return build


@each_language
@each_kind
def test_by_cmake(prefix, tmp_path, language, kind):
    components, target = ("", "voxhalo") if kind == "shared" else ("COMPONENTS static", "static")
    finding = f"find_package(voxhalo 0.1 REQUIRED {components})\n"
    write_project(tmp_path, language, finding * 2, f"voxhalo::{target}")
    build_project(tmp_path, tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    assert_is_linked(tmp_path / "build/main", kind)
    assert_example_works(tmp_path / "build/main", tmp_path)


@each_language
@each_kind
def test_by_pkg_config_as_the_docs_say(prefix, tmp_path, language, kind):
    compiler, standard, source = LANGUAGES[language]
    shutil.copy(prefix / EXAMPLES / "file_to_mask.c", tmp_path / source)
    page = (ROOT / "docs/library.md").read_text()
    flags = re.search(rf"^cc main\.c (.*?) +# {kind}$", page, re.M)[1]
    command = f"{shlex.join([compiler, standard, *WARNINGS, source])} {flags}"
    # With this, no other package's .pc can be found.
    run("bash", "-ec", command, cwd=tmp_path, PKG_CONFIG_LIBDIR=libraries(prefix) / "pkgconfig")
    assert_is_linked(tmp_path / "a.out", kind)
    assert_example_works(tmp_path / "a.out", tmp_path, LD_LIBRARY_PATH=libraries(prefix))


@pytest.mark.parametrize("compiler", ["cc -xc -std=c11", "c++ -xc++", "clang++ -xc++ -std=c++11"])
def test_each_header_and_initialiser_compiles_without_warnings(prefix, tmp_path, compiler):
    sources = []
    for header in (prefix / "include/voxhalo").iterdir():
        initialisers = re.findall(r"#define (VH_\w+_OPTIONS) ", header.read_text())
        uses = "".join(f"{name.lower()} my_{name} = {name};\n" for name in initialisers)
        sources.append(tmp_path / f"{header.stem}.c")
        sources[-1].write_text(f"#include <voxhalo/{header.name}>\n{uses}")
    assert len(sources) == len(list((ROOT / "include/voxhalo").iterdir()))
    run(*compiler.split(), *WARNINGS, "-fsyntax-only", f"-I{prefix}/include", *sources)


def test_only_the_static_library_needs_the_dependencies(prefix, tmp_path, has_cuda):
    bare_machine = [
        f"-DCMAKE_FIND_ROOT_PATH={tmp_path}",
        "-DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY",
        "-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY",
        "-DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON",
    ]
    finding = "find_package(voxhalo REQUIRED OPTIONAL_COMPONENTS static)"
    configure(tmp_path, prefix, finding, *bare_machine)
    linking = run("cmake", "--build", tmp_path / "build", "--verbose")
    assert not re.search("nifti|isal|jansson|png|cudart", linking)

    finding = "find_package(voxhalo REQUIRED COMPONENTS static)"
    said = configure(tmp_path, prefix, finding, *bare_machine, status=1)
    assert "voxhalo::static needs the development files of libnifti2" in said
    assert ("toolkit" in said) == has_cuda


def test_an_unknown_component_is_named(prefix, tmp_path):
    finding = "find_package(voxhalo REQUIRED COMPONENTS gpu)"
    assert "no component gpu" in configure(tmp_path, prefix, finding, status=1)


def test_a_release_serves_those_who_ask_for_an_earlier_one(prefix, tmp_path, version):
    configure(tmp_path, prefix, "find_package(voxhalo 0.0.1 REQUIRED)")
    configure(tmp_path, prefix, f"find_package(voxhalo {version} EXACT REQUIRED)")
    assert version in configure(tmp_path, prefix, "find_package(voxhalo 999 REQUIRED)", status=1)
    folder = libraries(prefix)
    assert run("pkg-config", "--modversion", folder / "pkgconfig/voxhalo.pc").strip() == version
    assert (folder / "libvoxhalo.so").resolve().name == f"libvoxhalo.so.{version}"


def test_the_static_library_takes_no_name_of_its_users(prefix):
    symbols = run("nm", "--defined-only", "--extern-only", libraries(prefix) / "libvoxhalo.a")
    names = re.findall(r"^\w+ [BDRT] (\w+)$", symbols, re.M)
    assert "vh_grow" in names
    assert [name for name in names if not re.match(r"vh_|_Z.*(2vh|3cub)", name)] == []


def test_a_subdirectory_has_the_same_targets(tmp_path):
    """It stops short of linking, which would compile the whole library again."""
    finding = f"""
        add_subdirectory("{ROOT}" voxhalo)
        add_library(user OBJECT main.c)
        target_link_libraries(user PRIVATE voxhalo::static)
    """
    write_project(tmp_path, "C", finding, "voxhalo::voxhalo")
    build = tmp_path / "build"
    run("cmake", "-S", tmp_path, "-B", build, "-G", "Unix Makefiles", "-DVOXHALO_CUDA=OFF")
    compiling = run("make", "-C", build, "main.c.o", "VERBOSE=1")
    assert "-O3" not in compiling
    assert "-O3" in run("make", "-C", build / "voxhalo", "src/core/context.c.o", "VERBOSE=1")
    assert not (build / "CPackConfig.cmake").exists()


def test_the_examples_project_builds_the_first(examples, tmp_path):
    assert_example_works(examples / "file_to_mask", tmp_path)


def test_the_first_example_says_what_is_wrong(examples, tmp_path):
    program, mask = examples / "file_to_mask", tmp_path / "mask.nii"
    assert "usage" in run(program, CHEST, status=2)
    assert "usage" in run(program, CHEST, 28, 48, "2x", -1100, -500, mask, status=2)
    assert "outside" in run(program, CHEST, 28, 48, 999, -1100, -500, mask, status=1)
    assert not mask.exists()


def test_the_example_and_the_command_find_real_lungs(examples, prefix, tmp_path):
    if not DATA.is_dir():
        pytest.skip("the real scans are missing; set VOXHALO_DATA")
    scan = DATA / "ct/chest_cta.nii.gz"
    said = run(examples / "file_to_mask", scan, 6, 35, 108, -1100, -500, tmp_path / "a.nii")
    assert said == "779164 voxels\n"
    steps = ["grow", "--seed", "6,35,108", "--lower", -1100, "--upper", -500]
    run(prefix / "bin/voxhalo", "run", scan, *steps, "-o", tmp_path / "b.nii")
    assert voxels(tmp_path / "a.nii").sum() == voxels(tmp_path / "b.nii").sum() == 779164


@pytest.fixture
def device_buffer(examples):
    if not (examples / "device_buffer").exists():
        pytest.skip("there is no CUDA toolkit")
    return examples / "device_buffer"


def test_the_second_example_says_when_there_is_no_gpu(device_buffer):
    assert "needs a GPU" in run(device_buffer, status=77, CUDA_VISIBLE_DEVICES="")


def test_the_second_example_works_in_its_own_buffers(device_buffer):
    done = subprocess.run([device_buffer], capture_output=True, text=True, timeout=300)
    if done.returncode == 77:
        pytest.skip(done.stderr.strip())
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"GPU: [1-9]\d+ voxels; growing spent 0 ms on transfers", done.stdout)
