# What the scripts beside this file share. Sourcing it moves to the repository's root.
# shellcheck shell=bash
set -euo pipefail
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.."

announce() {
    printf '\n== %s\n' "$*"
}

libraries=(libnifti2-dev libpng-dev zlib1g-dev libisal-dev libjansson-dev)

# Installs whichever are missing of the Debian packages that a build needs and of those named.
need_packages() {
    set -- "$@" build-essential pkg-config "${libraries[@]}"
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
}

# need_venv DIRECTORY REQUIREMENTS_FILE...
need_venv() {
    local venv=$1 files=("${@:2}")
    if ! cat "${files[@]}" | cmp -s - "$venv/requirements.txt"; then
        announce "Installing ${files[*]} into $venv"
        python3 -m venv --clear "$venv"
        "$venv/bin/pip" install --quiet --disable-pip-version-check "${files[@]/#/--requirement=}"
        cat "${files[@]}" >"$venv/requirements.txt"
    fi
}

need_python_tools() {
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

# configure_tests DIRECTORY [CMAKE_OPTION...]
configure_tests() {
    configure "$@" -DCMAKE_BUILD_TYPE=Release -DVOXHALO_TESTS=ON \
        "-DVOXHALO_WERROR=${VOXHALO_WERROR:-OFF}"
}

# build DIRECTORY TARGET...
build() {
    cmake --build "$1" --parallel "$(nproc)" --target "${@:2}"
}

# run_tests DIRECTORY [CTEST_OPTION...]
run_tests() {
    # Only verbose CTest shows Check's counts and the reasons for skips; drop its own chatter.
    ctest --test-dir "$@" --verbose --no-tests=error --parallel "$(nproc)" |
        sed -u -E -e '/^[0-9]+: (Test command|Working Directory|Test timeout|Running suite)/d' \
            -e '/^($|test [0-9]| +Start +[0-9]|Update|Internal|Constructing|Done|Updating|Added|Checking)/d'
}
