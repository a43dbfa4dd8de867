# shellcheck shell=bash
# Shared by the scripts in this folder and .ci/run. What they print goes to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

as_root() {
    if [[ $EUID -eq 0 ]]; then "$@"; else sudo "$@"; fi
}

# install_packages LIST... installs what is missing of each scripts/packages/LIST.txt.
install_packages() {
    local list package missing=()
    if ! command -v apt-get >/dev/null; then
        echo "Not Debian or Ubuntu: assuming that what scripts/packages/ lists is installed." >&2
        return
    fi
    for list in "$@"; do
        while read -r package; do
            if ! dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null |
                grep -qx installed; then
                missing+=("$package")
            fi
        done < <(grep '^[^#]' "$root/scripts/packages/$list.txt")
    done
    [[ ${#missing[@]} -gt 0 ]] || return 0
    echo "Installing ${missing[*]}" >&2
    {
        # One broken third-party source fails the update, but not the install that follows.
        as_root apt-get update -qq || true
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq \
            -o DPkg::Lock::Timeout=120 --no-install-recommends "${missing[@]}"
    } </dev/null >&2
}

# configure FOLDER [CMAKE OPTION...]. A folder that exists keeps its generator and other options.
configure() {
    CMAKE_GENERATOR=Ninja cmake -S "$root" -B "$root/$1" --log-level=WARNING "${@:2}" >&2
}

# build FOLDER [TARGET]
build() {
    cmake --build "$root/$1" --parallel "$(nproc)" --target "${2:-all}" </dev/null >&2
}

# run_tests FOLDER [CTEST OPTION...]
run_tests() {
    # Each test runs in a folder of its own.
    [[ ! -d ${GFILTER_CORPUS:-} ]] || GFILTER_CORPUS=$(realpath "$GFILTER_CORPUS")
    ctest --test-dir "$root/$1" --parallel "$(nproc)" --output-on-failure --no-tests=error \
        --timeout 900 "${@:2}"
}
