# shellcheck shell=bash disable=SC2154
# The whole product on 32-bit Arm, under qemu.
need_dependency_sources
configure_for_linux arm-linux-gnueabihf arm "${self_contained[@]}"
run_everything qemu-arm -L /usr/arm-linux-gnueabihf
