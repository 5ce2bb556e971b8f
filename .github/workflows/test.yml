name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
          cache: pip
      - run: pip install --editable ".[dev,dask,deep,heic]"
      - run: playwright install --with-deps chromium
      - run: ruff check . && ruff format --check . && mypy
        if: runner.os == 'Linux'
      - run: pytest -q -n auto
