# shellcheck shell=bash
# The Debian packages that the scripts need. Source this file, then call a need_* function.

build_packages=(
    binutils build-essential cmake pkg-config python3
    libarchive-dev libdeflate-dev libdw-dev libelf-dev libhwloc-dev libjansson-dev libsqlite3-dev
    libjs-chart.js libyaml-dev libzstd-dev libzydis-dev zlib1g-dev
)
# For `sonde cc`. Debian lets only one version of libomp be installed, so the tests use it too.
llvm_version=19
openmp_packages=("clang-$llvm_version" "libomp-$llvm_version-dev")
lint_packages=(clang-format clang-tidy flake8 libcmocka-dev mypy shellcheck "${openmp_packages[@]}")
unit_test_packages=(
    binutils-aarch64-linux-gnu clang dwz gfortran libc6-dbg libcmocka-dev "${openmp_packages[@]}"
)
# PACKAGE:COMMAND is not installed if the command is there, since these often come from elsewhere.
system_test_packages=(
    chromium chromium-driver python3-selenium "libclang-rt-$llvm_version-dev"
    binutils-aarch64-linux-gnu clang default-jdk-headless:javac gfortran hpcc libc6-dbg libmpich-dev
    libopenblas-dev libopenmpi-dev libpython3.11-testsuite locales lz4 make mpich
    nodejs:node openmpi-bin perl procps python3-numpy python3-pytest python3-pytest-xdist
    libc6-arm64-cross python3-yaml sqlite3 valgrind zstd "${openmp_packages[@]}"
    dpkg-dev git man-db patchelf qemu-user
    "flang-$llvm_version" gcc-aarch64-linux-gnu libc6-dev-arm64-cross
)
packaging_packages=(dpkg-dev patchelf)
fuzz_packages=(clang libclang-rt-dev lz4 python3 zstd)
bench_packages=(gzip python3 sqlite3 valgrind)
# To compare with llvm-mca, and for tools/.
loop_bench_packages=(binutils-aarch64-linux-gnu llvm-22 python3)
generator_packages=(build-essential cmake libzydis-dev llvm-22-dev)

is_installed() {
    [[ $1 == *:* ]] && command -v "${1#*:}" >/dev/null && return
    [[ $(dpkg-query --show --showformat '${db:Status-Status} ' "${1%:*}" 2>/dev/null) == \
        installed* ]]
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# On a new machine, apt has no lists until it is updated.
is_offered() {
    command -v apt-get >/dev/null || return
    apt-cache show "$1" &>/dev/null ||
        { as_root apt-get update -qq >&2 && apt-cache show "$1" &>/dev/null; }
}

# Installs those of its arguments that are missing. Without apt it names them and goes on, since
# the system may have them under other names.
need_packages() {
    local package missing=()
    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        echo "This is not a Debian system, so nothing is installed for you." \
            "You need your system's equivalents of: ${*%:*}" >&2
        return
    fi
    for package; do
        is_installed "$package" || missing+=("${package%:*}")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)) && ! command -v sudo >/dev/null; then
        echo "Packages are missing, and there is no sudo. As root, run:" \
            "apt-get install ${missing[*]}" >&2
        return 1
    fi
    echo "Installing with apt-get: ${missing[*]}" >&2
    as_root apt-get update -qq >&2 || return
    apt-get install --simulate --no-install-recommends "${missing[@]}" 2>/dev/null |
        sed -n 's/^Remv \([^ ]*\).*/Removing \1, which conflicts with them/p' >&2 || true
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --yes --no-install-recommends "${missing[@]}" >/dev/null
}

# Installs the given version of LLVM for `sonde cc`. Fails, quietly, where apt offers none.
need_llvm_packages() {
    local packages=("clang-$1" "llvm-$1-dev" "libomp-$1-dev")
    is_installed "llvm-$1-dev" || is_offered "llvm-$1-dev" || return
    need_packages "${packages[@]}"
}

need_build_packages() { need_packages "${build_packages[@]}"; }
need_lint_packages() { need_packages "${lint_packages[@]}"; }
need_unit_test_packages() { need_packages "${unit_test_packages[@]}"; }
need_system_test_packages() { need_packages "${system_test_packages[@]}"; }
need_packaging_packages() { need_packages "${packaging_packages[@]}"; }
need_fuzz_packages() { need_packages "${fuzz_packages[@]}"; }
need_bench_packages() { need_packages "${bench_packages[@]}"; }
need_loop_bench_packages() { need_packages "${loop_bench_packages[@]}"; }
need_generator_packages() { need_packages "${generator_packages[@]}"; }
