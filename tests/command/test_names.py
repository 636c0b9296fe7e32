"""The names that users' scripts rely on."""

import numpy as np
import pytest
from cohorts import read_report
from images import AFFINE, blobs, save

TIMES = "device compute_ms upload_ms download_ms"
PICTURE = "output at volume window"
DIFFERENCE = "differing_voxels max_abs_diff rmse"
OVERLAP = "voxels_a voxels_b voxels_both dice jaccard hd_mm hd95_mm assd_mm precision recall"
RESULTS = "results table voxels components threshold thresholds lower upper replaced"
STATS = """label voxels volume_ml centroid_i centroid_j centroid_k centroid_r_mm centroid_a_mm
    centroid_s_mm first_i first_j first_k last_i last_j last_k mean sd min max"""
REPORT = """input status error device voxels volume_ml thresholds lower_bounds upper_bounds
    nan_voxels read_ms compute_ms write_ms total_ms output fingerprint output_stamp notes"""
STEPS = """nan --to 0 threshold --classes 2 use input threshold --method otsu keep --largest 1
    use input grow --seed 0,0,0 --tolerance 50"""

# Every key at any depth of a command's JSON.
KEYS = {
    f"run a.nii {STEPS} -o b.nii --preview b.png": f"""input preview nan_voxels read_ms write_ms
        total_ms table_file steps name recipe {TIMES} {RESULTS} {PICTURE}""",
    f"check a.nii {STEPS} --against scalar --preview b.png": f"""input identical preview simd
        threads against gpu_name startup_ms nan_voxels read_ms steps name differing_voxels
        max_abs_diff same_results cpu_ms against_ms upload_ms download_ms step_index
        {RESULTS} {PICTURE}""",
    f"batch a.nii gone.nii -- {STEPS} --report r.csv -o out/{{name}}": f"""ok failed skipped report
        table_file summaries items {REPORT}""",
    "info a.nii --at 0,0,0": """input format size volumes type spacing_mm orientation oblique affine
        min max nan_voxels voxel_mm3 at value ras_mm lps_mm label_names""",
    "view a.nii --mask mask.nii -o b.png": f"input mask {PICTURE}",
    "stats mask.nii --image a.nii": f"""input image table_file labels finite_voxels name median
        {TIMES} {STATS}""",
    "compare mask.nii mask.nii --preview b.png": f"""a b kind labels label name table_file preview
        {TIMES} {DIFFERENCE} {OVERLAP} {PICTURE}""",
    "phantom --size 8 -o b.nii --truth c.nii": "output truth size spacing_mm value_offset",
    "devices": """cpu simd threads gpus no_gpu_reason index name memory_bytes compute_capability
        multiprocessors""",
    "help": """version commands steps name usage summary details options examples short_name
        placeholder default operand example kind required min max choices recipes text role
        group""",
    "info gone.nii": "error exit_status",
}
FOR_SEVERAL_VOLUMES = {"per_volume", "volume_index"}
# The other keys hold numbers.
TYPES = {
    str: """input output report truth mask image a b device name recipe simd against gpu_name status
        error fingerprint output_stamp format type orientation kind no_gpu_reason version usage
        compute_capability summary details short_name placeholder default operand example text
        notes role table_file group""",
    bool: "identical same_results oblique required",
    dict: "preview results cpu",
    list: """steps items labels per_volume thresholds lower_bounds upper_bounds at window size gpus
        spacing_mm affine ras_mm lps_mm commands options examples choices recipes table
        summaries label_names""",
}
TYPE_OF = {key: kind for kind, keys in TYPES.items() for key in keys.split()}

READING = "json quiet threads spacing orientation volume names"
COMPUTING = f"{READING} simd gpu-memory"
RUNNING = f"{COMPUTING} device output preview window table"
OPTIONS = {
    "run": RUNNING,
    "batch": f"{RUNNING} list report gallery resume overwrite shard jobs memory",
    "check": f"{COMPUTING} against preview window",
    "info": f"{READING} at",
    "view": f"{READING} output mask window at",
    "stats": f"{COMPUTING} device image table percentiles below",
    "compare": f"{COMPUTING} device image kind preview window table tolerance",
    "phantom": "json quiet threads output truth size",
    "devices": "json quiet",
    "help": "json quiet",
    "--version": "json quiet",
}


def members(value):
    if isinstance(value, dict):
        yield from value.items()
        value = list(value.values())
    for inner in value if isinstance(value, list) else []:
        yield from members(inner)


def make_inputs(folder, *volumes):
    voxels = blobs((9, 8, 7, *volumes))
    save(folder / "a.nii", voxels, AFFINE)
    save(folder / "mask.nii", voxels > np.median(voxels), AFFINE)


@pytest.mark.parametrize("volumes", [(), (2,)], ids=["3D", "4D"])
@pytest.mark.parametrize("line", KEYS, ids=lambda line: " ".join(line.split()[:2]))
def test_json_keys_keep_their_names_and_types(request, voxhalo, tmp_path, line, volumes):
    make_inputs(tmp_path, *volumes)
    command = request.getfixturevalue("simulated") if line == "devices" else voxhalo
    status = 0 if "gone.nii" not in line else 1 if line.startswith("batch") else 3
    found = list(members(command.json(*line.split(), status=status)))
    keys = {key for key, _ in found} - (FOR_SEVERAL_VOLUMES if volumes else set())
    assert keys == set(KEYS[line].split())
    for key, value in found:
        assert value is None or type(value) in (
            [TYPE_OF[key]] if key in TYPE_OF else [int, float]
        ), key


def test_columns_and_fields(voxhalo, tmp_path):
    make_inputs(tmp_path, 2)
    header = voxhalo("stats", "mask.nii", "--image", "a.nii").stdout.splitlines()[0]
    assert header.split(",") == [*STATS.split(), "volume_index", "name", "median"]
    fields = "{folder}/{parent}-{stem}-{name}-{row}-{input}"
    voxhalo("batch", "a.nii", "--", "-o", fields, "--report", "{shard}.csv")
    (row,) = read_report(tmp_path / "1.csv")
    assert list(row) == [*REPORT.split(), "voxhalo_format"]
    assert row["output"] == f"./{tmp_path.name}-a-a.nii-1-a.nii"


def test_columns_for_meshes(voxhalo, tmp_path):
    make_inputs(tmp_path)
    voxhalo("batch", "mask.nii", "--", "mesh", "{stem}-{label}.stl", "--report", "r.csv")
    (row,) = read_report(tmp_path / "r.csv")
    added = ["mesh_triangles", "mesh_area_mm2", "mesh_volume_ml"]
    assert list(row) == [*REPORT.split(), "voxhalo_format", *added]


def test_options_of_commands(voxhalo):
    """packaging/names.txt pins those of steps."""
    described = voxhalo.json("help")["commands"]
    found = {each["name"]: {option["name"] for option in each["options"]} for each in described}
    for name, options in OPTIONS.items():
        assert found[name] >= set(options.split())
