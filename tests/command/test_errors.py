"""Each fault gets one line that names it, its exit status, and no output file."""

import json

import pytest
from images import blobs, save

# The input is missing and the GPU hidden, so status 2 shows that neither was tried first.
RUN = "run missing.nii --device cuda -o out.nii"

WRONG_LINES = [
    ("rnu in.nii", "did you mean run?"),
    ("xyzzy", "voxhalo help"),
    ("median in.nii", "voxhalo run INPUT median"),
    ("--threads 2 devices", "after the command"),
    ("help gausian", "did you mean gaussian?"),
    ("phantm --help", "did you mean phantom?"),
    ("run", "INPUT"),
    ("run missing.nii median", "-o OUTPUT"),
    ("run missing.nii median as save", "-o OUTPUT"),
    ("run missing.nii -o", "-o needs"),
    ("run missing.nii -o --quiet", "-o needs"),
    ("run missing.nii -o out.jpg --device cuda", "out.jpg"),
    ("run missing.nii -o out.nii --device gpu", "auto, cpu, cuda"),
    ("run missing.nii -o out.nii --device cuda:-1", "cuda:N"),
    ("run missing.nii -o out.nii median --devce cpu", "did you mean --device?"),
    ("run --devce cpu missing.nii -o out.nii", "did you mean --device?"),
    (f"{RUN} -o again.nii", "twice"),
    (f"{RUN} --quiet=yes", "no value"),
    (f"{RUN} --at 1,2,3", "run has no option --at"),
    (f"{RUN} --threads 0", "--threads"),
    (f"{RUN} --threads 2x", "--threads"),
    (f"{RUN} --threads 5000", "1024"),
    (f"{RUN} --simd sse", "avx2"),
    (f"{RUN} --gpu-memory 8X", "--gpu-memory"),
    (f"{RUN} --gpu-memory 0", "--gpu-memory"),
    (f"{RUN} --gpu-memory 1e30G", "--gpu-memory"),
    (f"{RUN} --spacing 1,0,1", "--spacing"),
    (f"{RUN} --spacing 1,nan", "--spacing"),
    (f"{RUN} --spacing 1,1,1,1", "--spacing"),
    (f"{RUN} --volume -1", "--volume"),
    (f"{RUN} gausian --sigma 1", "did you mean 'gaussian'?"),
    (f"{RUN} gaussian --simga 1", "did you mean --sigma?"),
    (f"{RUN} gaussian", "--sigma"),
    (f"{RUN} gaussian --sigma", "--sigma"),
    (f"{RUN} gaussian --sigma -1", "--sigma"),
    (f"{RUN} gaussian --sigma 1 --border wrap", "reflect"),
    (f"{RUN} median --size 4", "odd"),
    (f"{RUN} median --sigma 1", "--sigma"),
    (f"{RUN} threshold", "--lower"),
    (f"{RUN} threshold --lower 5 --upper 1", "--lower 5"),
    (f"{RUN} threshold --lower 5 --within @body", "body"),
    (f"{RUN} grow --lower 5", "--seed"),
    (f"{RUN} grow --seed 1,2,3", "--tolerance"),
    (f"{RUN} label --connectivity 7", "26"),
    (f"{RUN} use nothing", "nothing"),
    (f"{RUN} save", "FILE"),
    ("check missing.nii", "no step"),
    ("check missing.nii median -o out.nii", "check has no option -o"),
    ("check missing.nii median --against cpu", "scalar"),
    ("check missing.nii medain", "did you mean 'median'?"),
    ("info", "FILE"),
    ("info missing.nii other.nii", "other.nii"),
    ("info missing.nii --at 1", "--at"),
    ("info missing.nii --at 1.5,2,3", "--at"),
    ("info missing.nii --device cpu", "info has no option --device"),
    ("devices --threads 2", "devices has no option --threads"),
    ("phantom", "-o"),
    ("phantom -o out.nii --size 8,0,8", "--size"),
    ("phantom -o out.nii --truth truth.jpg", "truth.jpg"),
    ("phantom -o out.nii --truth out.nii", "already has this name"),
]

UNUSABLE = [
    ("run missing.nii -o out.nii", 3, "missing.nii"),
    ("run cut.nii.gz median -o out.nii", 3, "cut.nii.gz"),
    ("run in.nii.gz -o nowhere/out.nii", 3, "nowhere"),
    ("run in.nii.gz threshold --lower 0 --within missing.nii -o out.nii", 3, "missing.nii"),
    ("run in.nii.gz --volume 1 -o out.nii", 3, "volume"),
    ("check in.nii.gz grow --seed 0,0,0 --lower 999 --against scalar", 3, "999"),
    ("info cut.nii.gz", 3, "cut.nii.gz"),
    ("info in.nii.gz --at 0,0,20", 3, "0 to 19"),
    ("info in.nii.gz --at 0,0", 3, "3D"),
    ("phantom --size 8 -o out.nii --truth nowhere/truth.nii", 3, "nowhere"),
    ("phantom --size 1000000 -o out.nii", 4, "too large"),
    ("run in.nii.gz median --device cuda -o out.nii", 4, "GPU"),
    ("run in.nii.gz median --device cuda:99 -o out.nii", 4, "GPU"),
    ("check in.nii.gz median", 4, "--against scalar"),
]


def assert_one_line(message, words):
    assert message.startswith("voxhalo: error: ")
    assert message.count("\n") == 1
    assert words in message


@pytest.mark.parametrize(("line", "words"), WRONG_LINES)
def test_wrong_command_line(voxhalo, no_gpu, line, words):
    assert_one_line(voxhalo.fails(*line.split(), status=2), words)


@pytest.mark.parametrize(("line", "status", "words"), UNUSABLE)
def test_unusable_input_output_or_device(voxhalo, tmp_path, no_gpu, line, status, words):
    save(tmp_path / "in.nii.gz", blobs((20, 20, 20)))
    (tmp_path / "cut.nii.gz").write_bytes((tmp_path / "in.nii.gz").read_bytes()[:3000])
    assert_one_line(voxhalo.fails(*line.split(), status=status), words)


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("rnu", 2),
        ("run chest.nii.gz threshold --lower 0 grow --seed 0,0,0 --lower 99 -o out.nii", 3),
    ],
)
def test_json_holds_the_error_alone(voxhalo, chest, line, status):
    done = voxhalo(*line.split(), "--json", status=status)
    message = done.stderr.removeprefix("voxhalo: error: ").removesuffix("\n")
    assert json.loads(done.stdout) == {"error": message, "exit_status": status}
