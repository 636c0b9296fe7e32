"""The user's compiler flags cannot change the arithmetic."""

import json
import shlex

import pytest
from conftest import ROOT, run


@pytest.mark.parametrize("flags", ["-ffast-math", "-Ofast", "-ffinite-math-only"])
@pytest.mark.parametrize("compiler", ["cc", "clang"])
def test_fast_math_is_turned_off_again(tmp_path, compiler, flags):
    options = ["-DVOXHALO_CUDA=OFF", "-DVOXHALO_WERROR=OFF", f"-DCMAKE_C_FLAGS_RELEASE={flags}"]
    run("cmake", "-S", ROOT, "-B", tmp_path, *options, CC=compiler, VOXHALO_PRECOMPILE="OFF")
    entries = json.loads((tmp_path / "compile_commands.json").read_text())
    words = shlex.split(next(e["command"] for e in entries if e["file"].endswith("/convolve.c")))
    assert flags in words
    macros = run(*words[: words.index("-o")], "-dM", "-E", "-xc", "/dev/null")
    assert "__FAST_MATH__" not in macros
    assert "__FINITE_MATH_ONLY__ 0" in macros
