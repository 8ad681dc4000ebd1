# The C++ tests and tests/models on real machines, where tools/matrix.sh has emulators or none.
name: platforms

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    name: ${{ matrix.runner }} ${{ matrix.toolchain }} shared=${{ matrix.shared }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: windows-2025, toolchain: mingw, shared: "OFF" }
          - { runner: windows-2025, toolchain: mingw, shared: "ON" }
          - { runner: windows-2025, toolchain: msvc, shared: "OFF" }
          - { runner: macos-15, toolchain: apple, shared: "OFF" }
          - { runner: macos-15, toolchain: apple, shared: "ON" }
          - { runner: macos-15-intel, toolchain: apple, shared: "OFF" }
          - { runner: ubuntu-24.04-arm, toolchain: gcc, shared: "OFF" }
    defaults:
      run:
        shell: ${{ matrix.toolchain == 'mingw' && 'msys2 {0}' || 'bash' }}
    steps:
      - uses: actions/checkout@v4

      # The tests need the plugin, which needs protobuf. The build fetches all other dependencies.
      - if: matrix.toolchain == 'mingw'
        uses: msys2/setup-msys2@v2
        with:
          msystem: UCRT64
          pacboy: gcc:p cmake:p ninja:p protobuf:p gtest:p
      - if: matrix.toolchain == 'msvc'
        run: |
          vcpkg install protobuf gtest --triplet x64-windows-static-md
          {
            echo "CMAKE_TOOLCHAIN_FILE=$VCPKG_INSTALLATION_ROOT/scripts/buildsystems/vcpkg.cmake"
            echo "TRIPLET_OPTION=-DVCPKG_TARGET_TRIPLET=x64-windows-static-md"
          } >>"$GITHUB_ENV"
      - if: matrix.toolchain == 'apple'
        run: brew install protobuf googletest
      - if: matrix.toolchain == 'gcc'
        run: |
          sudo apt-get update
          sudo apt-get install -y protobuf-compiler libprotoc-dev libabsl-dev libgtest-dev

      - name: Build
        run: |
          cmake -S . -B build -DCMAKE_BUILD_TYPE=Release -DCMAKE_UNITY_BUILD=ON \
            -DONNXLIGHT_SELF_CONTAINED=ON -DBUILD_SHARED_LIBS=${{ matrix.shared }} \
            ${TRIPLET_OPTION:+"$TRIPLET_OPTION"}
          cmake --build build --config Release --parallel 3 \
            --target onnxlight_command onnxlight_runtime_tests
      - name: C++ tests
        run: ctest --test-dir build -C Release -L runtime --output-on-failure --no-tests=error
      - name: Models
        run: PATH=$PWD/build/bin:$PWD/build/bin/Release:$PATH onnxlight test tests/models
