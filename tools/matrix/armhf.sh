# shellcheck shell=bash disable=SC2154
# The command on 32-bit Arm, under qemu.
need_dependency_sources
configure_for_linux arm-linux-gnueabihf arm "${self_contained[@]}"
run_all_cases qemu-arm -L /usr/arm-linux-gnueabihf
