# Builds the program, the C library and the wheel for each system, and keeps them as the run's artifacts.
name: release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read
jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: scripts/release dist
        shell: bash
      - uses: actions/upload-artifact@v4
        with:
          name: foreshock-${{ matrix.os }}
          path: dist/
          if-no-files-found: error
