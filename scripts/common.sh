# What the scripts beside this file share. Sourcing it moves to the repository's root.
# shellcheck shell=bash
set -euo pipefail
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.."

announce() {
    printf '\n== %s\n' "$*"
}

# stage TITLE announces a part of the work. Its time is printed when the next part begins or the
# script ends, and is also added to the file that VOXHALO_STAGE_TIMES names.
stage() {
    end_stage
    announce "$1"
    stage_title=$1 stage_start=$SECONDS stage_start_cpu=$(cpu_seconds)
    trap end_stage EXIT
}

end_stage() {
    [[ ${stage_title-} ]] || return 0
    printf '%4d s, %4d s of CPU: %s\n' $((SECONDS - stage_start)) \
        $(($(cpu_seconds) - stage_start_cpu)) "$stage_title" |
        tee -a "${VOXHALO_STAGE_TIMES:-/dev/null}"
    stage_title=
}

# The CPU time of all commands that this script has run.
cpu_seconds() {
    sed 's/.*) //' /proc/$$/stat | awk -v hz="$(getconf CLK_TCK)" '{ print int(($14 + $15) / hz) }'
}

libraries=(libnifti2-dev libpng-dev zlib1g-dev libisal-dev libjansson-dev libbz2-dev)
dicom_libraries=(libdcmtk-dev libopenjp2-7-dev)

# Installs whichever are missing of the Debian packages that a build needs and of those named.
# The locks here and in need_venv let .ci/run start two scripts at once.
need_packages() {
    flock 9
    set -- "$@" build-essential pkg-config "${libraries[@]}" "${dicom_libraries[@]}"
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian or Ubuntu; it must have its own equivalents of: $*"
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null |
            grep -x installed >/dev/null || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    announce "Installing missing packages with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}"
} 9<scripts

# need_venv DIRECTORY REQUIREMENTS_FILE...
need_venv() {
    local venv=$1 files=("${@:2}")
    flock 9
    if ! cat "${files[@]}" | cmp -s - "$venv/requirements.txt"; then
        announce "Installing ${files[*]} into $venv"
        python3 -m venv --clear "$venv"
        "$venv/bin/pip" install --quiet --disable-pip-version-check --no-compile \
            "${files[@]/#/--requirement=}"
        cat "${files[@]}" >"$venv/requirements.txt"
    fi
} 9<tests

need_python_tools() {
    # Python compiles only the modules that are used, and must be allowed to keep them.
    unset PYTHONDONTWRITEBYTECODE
    need_venv build-venv tests/requirements.txt
}

# The architectures of this machine's GPUs, like "90"; nothing if it has none. CMake's own word
# for them, "native", is unknown to Ubuntu 22.04's CMake.
gpu_architectures() {
    nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
        grep -x '[0-9]*\.[0-9]' | tr -d . | sort -u | paste -s -d ';' || true
}

# configure DIRECTORY [CMAKE_OPTION...]
configure() {
    cmake -S . -B "$1" --no-warn-unused-cli -DCMAKE_RULE_MESSAGES=OFF "${@:2}" |
        sed -n 's/^-- \(voxhalo: \)/\1/p'
}

# configure_tests DIRECTORY [CMAKE_OPTION...] leaves out AVX-512 where no test could run it.
configure_tests() {
    local avx512=OFF
    ! grep -qsw avx512bw /proc/cpuinfo || avx512=ON
    CMAKE_GENERATOR=Ninja configure "$1" -DCMAKE_BUILD_TYPE=Release -DVOXHALO_TESTS=ON \
        "-DVOXHALO_WERROR=${VOXHALO_WERROR:-OFF}" "-DVOXHALO_AVX512=$avx512" \
        "-DVOXHALO_PRECOMPILE=${VOXHALO_PRECOMPILE:-ON}" "${@:2}"
}

# Sets cuda_options. CUDA takes as long to compile as all the rest, so without a GPU it is left out
# unless VOXHALO_TEST_CUDA is set. One architecture then shows that the kernels compile.
choose_cuda() {
    local architectures
    architectures=$(gpu_architectures)
    if [[ $architectures || ${VOXHALO_TEST_CUDA-} ]]; then
        cuda_options=(-DVOXHALO_CUDA=ON "-DCMAKE_CUDA_ARCHITECTURES=${architectures:-90}")
    else
        echo "No GPU was found, so CUDA is left out. Set VOXHALO_TEST_CUDA=1 to compile it."
        # shellcheck disable=SC2034
        cuda_options=(-DVOXHALO_CUDA=OFF)
    fi
}

# build DIRECTORY TARGET...
build() {
    cmake --build "$1" --parallel "$(nproc)" --target "${@:2}" |
        sed -u -E '/^(\[[0-9]+\/[0-9]+\] |ninja: no work)|Built target/d'
}

# run_tests DIRECTORY [CTEST_OPTION...]
run_tests() {
    # Only verbose CTest shows Check's counts and the reasons for skips; drop its own chatter.
    ctest --test-dir "$@" --verbose --no-tests=error --parallel "$(nproc)" |
        sed -u -E -e '/^[0-9]+: (Test command|Working Directory|Test timeout|Running suite)/d' \
            -e '/^($|test [0-9]| +Start +[0-9]|Update|Internal|Constructing|Done|Updating|Added|Checking)/d'
}

# build_and_run_tests DIRECTORY PROGRAM... builds no more than those programs need.
build_and_run_tests() {
    build "$@"
    local IFS='|'
    run_tests "$1" --tests-regex "^(${*:2})\$"
}

# Whether /dev/shm has 4 GiB free, and lets the programs that tests make there run.
has_memory_folder() {
    [[ -w /dev/shm && $(findmnt -n -o OPTIONS /dev/shm 2>/dev/null) != *noexec* ]] &&
        (($(df --output=avail -k /dev/shm | tail -n 1) > 4 << 20))
}

# run_pytest [PYTEST_ARGUMENT...]
run_pytest() {
    # The command syncs each file that it writes, and the tests would wait for the disk.
    local folder=/tmp
    ! has_memory_folder || folder=/dev/shm
    # They still wait for locks and children, so there is one process more than there are cores.
    local workers=${PYTEST_XDIST_AUTO_NUM_WORKERS:-$(($(nproc) + 1))}
    TMPDIR=${TMPDIR:-$folder} OPENBLAS_NUM_THREADS=1 build-venv/bin/pytest --quiet \
        --dist worksteal --numprocesses "$workers" --maxprocesses 8 "$@"
}
