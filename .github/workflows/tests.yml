name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v7
      - uses: astral-sh/setup-uv@v10.4.0
        with:
          python-version: "3.14"
          activate-environment: true
      - run: uv pip install --torch-backend cpu -r requirements.txt -e ".[test,lint]"
      - run: python -m playwright install --with-deps chromium
      - run: python -m pytest --numprocesses=logical --maxprocesses=4
      - if: runner.os == 'Linux'
        uses: actions/setup-node@v7
        with:
          node-version: "26"
      - if: runner.os == 'Linux'
        run: ruff check . && ruff format --check . && mypy && lint-imports && make check-js
