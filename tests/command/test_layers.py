"""Every #include points the way that the table in docs/architecture.md says."""

import re

import pytest
from conftest import ROOT

PUBLIC = "include/voxhalo"
TABLE = (ROOT / "docs/architecture.md").read_text().split("\n## ")[0]
USES = {
    folder: {f"src/{word}" for word in re.findall(r"\w+", uses) if (ROOT / "src" / word).is_dir()}
    for folder, uses in re.findall(r"^\| `(\S+)` \|.*\|(.*)\|$", TABLE, re.M)
}


def below(folder, above=()):
    assert folder not in above, f"the table has a circle: {above}"
    return {folder}.union(*(below(used, (*above, folder)) for used in USES[folder]))


def included_by(source):
    for name in re.findall(r'^\s*#\s*include ["<](.+?)[">]', source.read_text(), re.M):
        places = [start / name for start in (source.parent, ROOT / "src", ROOT / "include")]
        yield from [place.resolve() for place in places if place.is_file()][:1]


def test_the_table_has_every_folder_of_the_library():
    assert {f"src/{path.name}" for path in (ROOT / "src").iterdir() if path.is_dir()} <= set(USES)


@pytest.mark.parametrize("folder", USES)
def test_a_folder_includes_only_what_it_uses(folder):
    allowed = below(folder) | (set() if folder == "src/util" else {PUBLIC})
    strays = [
        f"{source} includes {header}"
        for source in (ROOT / folder).rglob("*")
        if source.suffix in (".c", ".h", ".cpp", ".cu", ".cuh")
        for header in included_by(source)
        if not any(header.is_relative_to(ROOT / other) for other in allowed)
    ]
    assert not strays
