"""scikit-build-core's backend, whose wheels then get their native libraries from auditwheel."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from auditwheel.wheeltools import InWheel
from elftools.elf.elffile import ELFFile
from scikit_build_core import build
from scikit_build_core.build import *  # noqa: F403

DCMTK_LIBRARY = re.compile(r"lib(dcm|ijg|oflog|ofstd)")
STANDARD_LIBRARY_SYMBOL = re.compile(r"_Z[A-Z]*St")


def defined_symbols(library: Path) -> set[str]:
    with library.open("rb") as file:
        symbols = ELFFile(file).get_section_by_name(".dynsym").iter_symbols()
        return {symbol.name for symbol in symbols if symbol["st_shndx"] != "SHN_UNDEF"}


def rename_dcmtk_symbols(tree: Path, map_file: Path) -> None:
    """Beside a DCMTK that was loaded globally, ours would construct and destroy its objects too."""
    libraries = [file for file in tree.glob("voxhalo.libs/*") if DCMTK_LIBRARY.match(file.name)]
    if not libraries:
        return
    names = {name for library in libraries for name in defined_symbols(library)}
    own = sorted(name for name in names if name and not STANDARD_LIBRARY_SYMBOL.match(name))
    map_file.write_text("".join(f"{name} vh_{name}\n" for name in own))
    for file in (*libraries, tree / "voxhalo/libvoxhalo-python.so"):
        subprocess.run(["patchelf", "--rename-dynamic-symbols", map_file, file], check=True)


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    with tempfile.TemporaryDirectory() as folder:
        bare = Path(folder, build.build_wheel(folder, config_settings, metadata_directory))
        repaired = Path(folder, "repaired")
        # Where the system itself needs x86-64-v2 or later, as EL9 does, so does all that it links.
        repair = [sys.executable, "-m", "auditwheel", "repair", "--disable-isa-ext-check"]
        subprocess.run([*repair, "--wheel-dir", repaired, bare], check=True)
        (wheel,) = repaired.iterdir()
        with InWheel(wheel, Path(wheel_directory, wheel.name).absolute()) as tree:
            rename_dcmtk_symbols(tree, Path(folder, "symbols.txt"))
        return wheel.name
