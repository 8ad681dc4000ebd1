# shellcheck shell=bash disable=SC2154
# The whole product on Windows, as DLLs, under Wine.
# shellcheck source=tools/scripts/wine.sh
source tools/scripts/wine.sh
test_whole_product_under_wine -DBUILD_SHARED_LIBS=ON
