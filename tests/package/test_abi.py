"""The library is as packaging/abi.txt lists it, and scripts/abi.py takes only explained breaks."""

import shutil
import sys

import pytest
from conftest import ROOT, SONAME, libraries, run

ABI = [sys.executable, ROOT / "scripts/abi.py"]

HEADER = """
#include <stddef.h>
#define VH_VERSION_MINOR 1
#define VH_FLAG 1U
typedef enum vh_length_unit { VH_MM, VH_VOXELS } vh_length_unit;
typedef struct vh_length { double value; vh_length_unit unit; /*length*/ } vh_length;
typedef struct vh_point { double x; /*point*/ } vh_point;
/* This struct never
 * grows. */
typedef struct vh_result { double y; /*result*/ } vh_result;
typedef struct vh_report { int code; /*hole*/ double ms; /*report*/ } vh_report;
typedef struct vh_blur_options {
    size_t struct_size;
    vh_length sigma[2];
    const vh_point *seed;
    size_t seed_count;
    int low; int high; /*options*/
} vh_blur_options;
#define VH_BLUR_OPTIONS {sizeof(vh_blur_options), {{1, VH_MM}, {1, VH_MM}}, NULL, 0, 4, 5}
typedef void (*vh_note_fn)(const char *note);
int vh_blur(const vh_blur_options *options, int passes);
/*end*/
"""


class Library:
    """A small library whose first release is on record."""

    def __init__(self, folder):
        self.folder = folder
        self.list = folder / "abi.txt"
        self.changelog = folder / "CHANGELOG.md"

    def release(self, header=HEADER, exports=("vh_blur",)):
        (self.folder / "voxhalo/all.h").write_text(header)
        (self.folder / "all.c").write_text("".join(f"void {name}(void) {{}}" for name in exports))
        run("cc", "-shared", "-fPIC", "all.c", "-o", "all.so", cwd=self.folder)

    def __call__(self, action, status=0):
        places = ["--include", self.folder, "--list", self.list, "--changelog", self.changelog]
        return run(*ABI, action, self.folder / "all.so", *places, status=status)

    def refusal(self):
        before = self.list.read_text()
        said = self("check", status=1)
        assert said.splitlines()[-2:] == self("record", status=1).splitlines()[-2:]
        assert self.list.read_text() == before
        return said


@pytest.fixture(scope="module")
def first_release(tmp_path_factory):
    library = Library(tmp_path_factory.mktemp("release"))
    (library.folder / "voxhalo").mkdir()
    library.list.touch()
    library.changelog.write_text("# Changes\n\n## 0.1.0\n\nThe first release.\n")
    library.release()
    library("record")
    return library.folder


@pytest.fixture
def library(first_release, tmp_path):
    return Library(shutil.copytree(first_release, tmp_path / "next"))


def test_the_installed_library_is_as_listed(prefix):
    run(*ABI, "check", libraries(prefix) / "libvoxhalo.so", "--include", prefix / "include")


def test_the_soname_is_as_listed(prefix):
    assert f"[{SONAME}]" in run("readelf", "--dynamic", libraries(prefix) / "libvoxhalo.so")


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("int passes", "long passes", 'function vh_blur was "int (const vh_blur_options *, int)"'),
        ("int vh_blur(", "void vh_blur(", 'is now "void (const vh_blur_options *, int)"'),
        ("int vh_blur(", "// (", "is gone: compiled programs call it"),
        ("const char *note", "int note", "type vh_note_fn was"),
        ("int low;", "float low;", 'is now "float, offset 56, size 4"'),
        ("int low; int high;", "int high; int low;", 'is now "int, offset 60, size 4"'),
        ("int low;", "int lower;", 'vh_blur_options.low was "int, offset 56, size 4" and is gone'),
        ("sigma[2]", "sigma[3]", 'is now "vh_length[3], offset 8, size 48"'),
        ("/*hole*/", "int extra;", "vh_report.extra is new, but not at the end"),
        ("/*length*/", "int extra;", "vh_length never grows"),
        ("/*point*/", "double extra;", 'size vh_point was "8" and is now "16"'),
        ("/*result*/", "double extra;", "vh_result never grows"),
        ("/*options*/", "int extra;", "vh_blur_options ends in padding"),
        ("VH_MM, VH_VOXELS", "VH_MM, VH_CM, VH_VOXELS", 'VH_VOXELS was "1" and is now "2"'),
        ("VH_MM, VH_VOXELS", "VH_MM", 'VH_VOXELS was "1" and is gone'),
        ("VH_FLAG 1U", "VH_FLAG 2U", 'VH_FLAG was "1U" and is now "2U"'),
        ("#define VH_FLAG 1U", "", 'VH_FLAG was "1U" and is gone'),
        ("4, 5}", "3, 5}", 'VH_BLUR_OPTIONS.low was "4" and is now "3"'),
    ],
)
def test_a_break_is_refused(library, old, new, complaint):
    library.release(HEADER.replace(old, new))
    assert complaint in library.refusal()


@pytest.mark.parametrize(
    ("old", "new", "name", "soversion"),
    [
        ("int passes", "long passes", "vh_blur", 1),
        ("typedef void (*vh_note_fn)", "// ", "vh_note_fn", 1),
        ("int low; int high;", "int high; int low;", "vh_blur_options", 1),
        ("/*hole*/", "int extra;", "vh_report", 1),
        ("VH_MM, VH_VOXELS", "VH_MM", "VH_VOXELS", 1),
        ("VH_FLAG 1U", "VH_FLAG 2U", "VH_FLAG", 1),
        ("4, 5}", "3, 5}", "VH_BLUR_OPTIONS", 0),
    ],
)
def test_a_break_that_the_changelog_names_is_recorded(library, old, new, name, soversion):
    library.release(HEADER.replace(old, new))
    library.changelog.write_text(f"# Changes\n\n## Next\n\n- `{name}`, `VH_BLUR_OPTIONS`: do so.\n")
    assert "scripts/generate" in library("check", status=1)
    assert name in library("record")
    assert library("check") == ""
    library("record")
    listing = library.list.read_text()
    assert f"\nlibrary soversion: {soversion}\n" in listing
    assert any(line.startswith("broken ") and name in line for line in listing.splitlines())


@pytest.mark.parametrize(
    "changelog",
    [
        "## Next\n- `vh_blur_options` and `my_vh_blur` have changed.\n",
        "## Next\n- Nothing.\n## 0.1.0\n- `vh_blur` is new.\n",
    ],
)
def test_another_name_or_an_earlier_release_explains_nothing(library, changelog):
    library.release(HEADER.replace("int passes", "long passes"))
    library.changelog.write_text(changelog)
    assert "name vh_blur with the upgrade step" in library.refusal()


def test_every_break_must_be_named(library):
    library.release(HEADER.replace("int passes", "long passes").replace("FLAG 1U", "FLAG 2U"))
    library.changelog.write_text("## Next\n- `vh_blur` takes a long.\n")
    assert "name VH_FLAG with the upgrade step" in library.refusal()


def test_exports_must_be_the_declared_functions(library):
    library.release(exports=["vh_secret"])
    said = library.refusal()
    assert "vh_blur is declared, but" in said
    assert "exports vh_secret, which no public header declares" in said


def test_additions_fail_until_they_are_recorded(library):
    header = HEADER
    for old, new in {
        "/*options*/": "double extra;",
        "4, 5}": "4, 5, 0.5}",
        "/*report*/": "int more;",
        "VH_VOXELS }": "VH_VOXELS, VH_CM }",
        "/*end*/": "void vh_sharpen(void);",
    }.items():
        header = header.replace(old, new)
    library.release(header, ["vh_blur", "vh_sharpen"])
    before = set(library.list.read_text().splitlines())
    said = library("check", status=1)
    assert "scripts/generate" in said
    library("record")
    library("check")
    added = {
        "field vh_blur_options.extra: double, offset 64, size 8",
        "constant VH_BLUR_OPTIONS.extra: 0.5",
        "field vh_report.more: int, offset 16, size 4",
        "value vh_length_unit.VH_CM: 2",
        "function vh_sharpen: void (void)",
    }
    assert set(library.list.read_text().splitlines()) == before | added
    assert set(said.splitlines()[:-1]) == added


def test_versions_and_names_of_parameters_may_change(library):
    library.release(HEADER.replace("MINOR 1", "MINOR 2").replace("passes", "rounds"))
    assert library("check") == ""
