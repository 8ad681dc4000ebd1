# shellcheck shell=bash disable=SC2154
# The whole product on 64-bit Arm, under qemu.
need_dependency_sources
configure_for_linux aarch64-linux-gnu aarch64 "${self_contained[@]}"
run_everything qemu-aarch64 -L /usr/aarch64-linux-gnu
