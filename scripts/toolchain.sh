# Sourced by the other scripts: moves to the checkout, and installs the C compiler and Rust if a Linux machine lacks them.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Takes the packages' names for apt, for dnf and for pacman.
install_packages() {
    if command -v apt-get > /dev/null; then
        as_root apt-get update -qq
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $1
    elif command -v dnf > /dev/null; then
        as_root dnf install -y $2
    elif command -v pacman > /dev/null; then
        as_root pacman -S --needed --noconfirm $3
    else
        echo "Install your system's counterpart of these Debian packages, then run this again: $1" >&2
        exit 1
    fi
}

command -v cc > /dev/null || install_packages "gcc libc6-dev" gcc gcc
export PATH="$PATH:${CARGO_HOME:-$HOME/.cargo}/bin"
if ! command -v cargo > /dev/null; then
    command -v curl > /dev/null || install_packages "curl ca-certificates" curl curl
    curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh -s -- -y --no-modify-path
fi
