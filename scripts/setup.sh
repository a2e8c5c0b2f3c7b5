# Sourced by the other scripts: installs what a Linux machine lacks, and builds the program.
source "$(dirname "${BASH_SOURCE[0]}")/toolchain.sh"

target=${CARGO_TARGET_DIR:-target}
foreshock() {
    "$target/release/foreshock" "$@"
}

# Mesa's software driver stands in for a GPU in the tests, where there is none. The program itself needs no driver.
install_driver() {
    [ "$(uname)" != Linux ] || compgen -G '/usr/share/vulkan/icd.d/lvp_icd*' > /dev/null ||
        install_packages "mesa-vulkan-drivers libvulkan1" "mesa-vulkan-drivers vulkan-loader" "vulkan-swrast vulkan-icd-loader"
    # Without a desktop, Mesa's layer that picks a display's GPU only prints errors.
    export NODEVICE_SELECT=1
}

cargo build --release --locked
