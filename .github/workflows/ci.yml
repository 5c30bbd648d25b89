name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - run: .ci/run
        env:
          # The usual build for Linux brings gigabytes of GPU libraries. Set this variable to the index of the CPU build.
          TORCH_INDEX: ${{ vars.TORCH_INDEX }}
