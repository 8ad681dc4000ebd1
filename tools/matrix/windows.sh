# shellcheck shell=bash disable=SC2154
# The whole product on Windows, linked statically, under Wine.
# shellcheck source=tools/scripts/wine.sh
source tools/scripts/wine.sh
test_whole_product_under_wine -DCMAKE_EXE_LINKER_FLAGS=-static
