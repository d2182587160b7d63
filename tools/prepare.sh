# shellcheck shell=bash
# Sourced by the other scripts: installs what is missing, and builds in build/.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# Takes Debian's package names.
install_packages() {
    local package missing=() as_root=()
    if ! command -v apt-get >/dev/null; then
        echo "This needs what Debian calls: $*. Install them if the next step fails."
        return
    fi
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing with apt-get: ${missing[*]}"
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Takes more packages. Debian 11 and Ubuntu 22.04 have a Meson older than 1.0.
prepare() {
    install_packages gcc libc6-dev meson ninja-build python3 pkg-config libcmocka-dev "$@"
    PATH=$PWD/build-meson/bin:$PATH
    if [[ $(meson --version) == 0.* ]]; then
        install_packages python3-venv
        echo "Installing a newer Meson with pip, into build-meson/"
        python3 -m venv build-meson
        build-meson/bin/pip install -q 'meson>=1.0'
        hash -r
    fi
    [[ -f build/build.ninja ]] || quietly meson setup build -Dtests=enabled
    # A folder that was set up before cmocka was installed has no tests.
    [[ -d build/tests ]] || quietly meson setup --reconfigure build -Dtests=enabled
}

# Shows a command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        echo "$output" >&2
        return 1
    }
}
