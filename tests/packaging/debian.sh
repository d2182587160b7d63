#!/usr/bin/env bash
# debian.sh FOLDER: installs the packages in FOLDER and uses them. .ci/packaging runs this in a
# throw-away root with no CUDA.
set -euo pipefail
trap 'echo "debian.sh: line $LINENO failed" >&2' ERR

mapfile -t packages < <(find "$1" -maxdepth 1 -name '*.deb' ! -name '*-dbgsym_*')
dpkg -i "${packages[@]}" >/dev/null
cd "$(mktemp -d)"
cp -r "$(dirname "$0")/../consumers/projects/." .

[[ $(cudl --version) == "cudl $(dpkg-query -W -f '${source:Upstream-Version}' libcudl1)" ]]
[[ -f /usr/share/man/man1/cudl-doctor.1.gz && -f /usr/share/bash-completion/completions/cudl ]]
make -s -C pkg-config
[[ $(cudl sim --cuda 11.4 -- pkg-config/dropin) == "read back 4711" ]]
cmake -S cmake -B cmake/build -GNinja >/dev/null
ninja -C cmake/build >/dev/null
[[ $(cudl sim --cuda 12.4 --devices 2 -- cmake/build/api) == "CUDA 12040 with 2 devices" ]]
make -s -C sdk CUDA_HOME="$(pkg-config --variable=root cudl-sdk)"
[[ $(cudl sim --cuda 11.4 --devices 2 -- sdk/app) == "CUDA 13 sees 2 devices" ]]

# Every file that has one of NVIDIA's names is private, so NVIDIA's packages can be installed too.
for package in "${packages[@]}"; do
    [[ -z $(dpkg-deb -f "$package" Conflicts Breaks Provides) ]]
    [[ -z $(dpkg-deb -c "$package" | awk '$6 ~ /\/(lib)?(cuda|nv)[^\/]*\.(so|h|a)/ && $6 !~ /\/lib\/[^\/]*\/cudl\//') ]]
done

echo 'int cudaFree(void *); int main(void) { return cudaFree(0); }' >runtime.c
# shellcheck disable=SC2046
cc runtime.c $(pkg-config --libs cudl-cudart13) -o runtime
cudl sim --cuda 11.4 -- ./runtime

# Neither cudl, nor the system's loader, nor the linker finds the simulator unasked.
simulator=$(echo /usr/lib/*/cudl/sim/13.0/libcuda.so.1)
[[ $(pkg-config/dropin || true) == "no GPU: error 100" ]]
[[ $(ldconfig && ldconfig -p) != *libcuda.* ]]
[[ $(cc dropin.c -lcuda 2>&1 || true) == *"cannot find -lcuda"* ]]
mkdir -p debian
cc dropin.c "$simulator" -o linked
[[ $(./linked 2>&1 || true) == *"libcuda.so.1: cannot open"* ]]
[[ $(cudl sim --cuda 11.4 -- cudl run -- ./linked) == "read back 4711" ]]

# Nor does a package's search: a program that needs the driver gets no dependency on the simulator.
cp "$(dirname "$0")/../../tools/packaging/debian/control" debian
[[ $(dpkg-shlibdeps -O pkg-config/dropin 2>/dev/null) == *"libcudl1 (>= 1."* ]]
[[ $(dpkg-shlibdeps -O linked 2>&1 || true) == *"cannot find library libcuda.so.1"* ]]
[[ $(dpkg-query --control-list cudl-cudart) == md5sums ]]
[[ $(dpkg-query --control-list cudl-sim) == md5sums ]]
[[ -z $(dpkg-query -W -f '${Provides}' cudl-sim) ]]
echo "The packages install and run."
