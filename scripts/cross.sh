# shellcheck shell=bash
# The body of scripts/cross-BOARD. Each cross-builds the driver, `heddle` and the programs into build-BOARD, with the
# toolchain file cmake/BOARD.cmake.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# Sets what differs between the boards. `processors` has qemu's for each run of the tests, where the toolchain
# file names none.
choose_board() {
  board=$1
  cross=$root/build-$board
  sysroot=$cross/sysroot
  release='' processors=('')
  sysroot_packages=(
    libc6-dev libxxhash-dev libfmt-dev spirv-headers libvulkan-dev ocl-icd-opencl-dev
    libpng-dev libjpeg-dev libgif-dev libsndfile1-dev libgtest-dev libgmock-dev
  )
  case $board in
    aarch64) architecture=arm64 sysroot_packages+=(libstdc++-12-dev) ;;
    armhf) architecture=armhf sysroot_packages+=(libstdc++-12-dev spirv-tools) ;;
    riscv64)
      architecture=riscv64 release=trixie sysroot_packages+=(libstdc++-14-dev) # Debian 12 has no such port.
      processors=(rv64 "rv64,v=true,vlen=128" "rv64,v=true,vlen=256")
      ;;
    *) echo "The boards are aarch64, armhf and riscv64, not '$board'" >&2 && exit 2 ;;
  esac
}

# download ARCHITECTURE APT_COMMAND...: leaves packages in $state/archives. It has an apt state of its own, so that the
# system's stays as it is.
download() {
  local mirror
  state=$cross/apt
  rm -rf "$state"
  mkdir -p "$state"/{lists,archives}/partial
  touch "$state/status"
  local apt=(apt-get -qq -o "APT::Architecture=$1" -o "APT::Architectures=$1"
    -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=1 -o "Dir::State::Lists=$state/lists"
    -o "Dir::State::status=$state/status" -o "Dir::Cache=$state" -o Dir::Cache::archives=archives)
  if [[ $release ]]; then
    # shellcheck disable=SC2016 # The name is apt's.
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Release: bookworm' | sed -n 1p)
    [[ $mirror ]] || { echo "apt has no source for bookworm, whose mirror would serve $release too" >&2 && exit 1; }
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $release main" >"$state/sources.list"
    apt+=(-o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=-)
  fi
  "${apt[@]}" update || echo "apt-get update failed in part; trying with the lists at hand" >&2
  (cd "$state/archives" && "${apt[@]}" "${@:2}")
}

fill_sysroot() {
  local file link
  download "$architecture" install --download-only --no-install-recommends -y "${sysroot_packages[@]}"
  mkdir -p "$sysroot"/{.shlibs,usr/lib}
  [[ -e $sysroot/lib ]] || ln -s usr/lib "$sysroot/lib" # As on an installed system. The loader counts on it.
  for file in "$state"/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$file" | tar -x --keep-directory-symlink -C "$sysroot"
    # scripts/package finds a library's package by these.
    dpkg-deb --info "$file" shlibs >"$sysroot/.shlibs/$(dpkg-deb --field "$file" Package)" 2>/dev/null || true
  done
  find "$sysroot" -type l -lname '/*' | while read -r link; do ln -sfnr "$sysroot$(readlink "$link")" "$link"; done
  rm -r "$state"
  printf '%s\n' "${sysroot_packages[@]}" >>"$sysroot/.packages"
}

# Debian 12's qemu aborts on a conversion of RISC-V's vectors to integers. That of the board's release needs no library.
use_newer_qemu() {
  if [[ ! -x $cross/qemu/qemu-$board ]]; then
    download "$(dpkg --print-architecture)" download qemu-user
    mkdir -p "$cross/qemu"
    dpkg-deb --fsys-tarfile "$state"/archives/*.deb | tar -x --strip-components=3 -C "$cross/qemu" "./usr/bin/qemu-$board"
    rm -r "$state"
  fi
  PATH=$cross/qemu:$PATH
}

# build_for_board WITH_COMPILER WITH_TESTS, each ON or OFF.
build_for_board() {
  install_packages cmake ninja-build clang-22 lld-22 llvm-22 pkgconf
  [[ $1 == OFF ]] || sysroot_packages+=(llvm-22-dev libclang-22-dev liblld-22-dev libzstd-dev zlib1g-dev)
  if [[ ! -f $sysroot/.packages ]] || grep -qvxFf "$sysroot/.packages" <(printf '%s\n' "${sysroot_packages[@]}"); then
    fill_sysroot
  fi
  configure --preset "$board" -DHEDDLE_WITH_FFMPEG=OFF -DHEDDLE_BUILD_COMPILER="$1" -DHEDDLE_BUILD_TESTS="$2"
  ninja -C "$cross" -j "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" >&2
}

# cross_build BOARD [--compiler] [--test [CTEST_OPTION...]]
cross_build() {
  local with_compiler=OFF with_tests=OFF processor
  choose_board "$1"
  shift
  [[ ${1:-} != --compiler ]] || { with_compiler=ON && shift; }
  if [[ ${1:-} == --test ]]; then
    shift
    with_tests=ON
    install_packages qemu-user python3-pytest python3-numpy python3-pil
    build_product
  elif (($#)); then
    echo "Usage: scripts/cross-$board [--compiler] [--test [CTEST_OPTION...]]" >&2
    exit 2
  fi
  build_for_board $with_compiler $with_tests
  [[ $with_tests == ON ]] || return 0
  [[ ! $release ]] || use_newer_qemu
  # This machine's compiler serves the emulated driver.
  for processor in "${processors[@]}"; do
    [[ ! $processor ]] || { export QEMU_CPU=$processor && echo "As $processor" >&2; }
    HEDDLE_COMPILER=$root/build/bin/heddle-compiler HEDDLE_BUILD=$root/build \
      ctest --test-dir "$cross" --output-on-failure --no-tests=error --timeout 1800 -j "$(nproc)" "$@"
  done
}
