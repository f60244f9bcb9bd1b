# The public data sets aren't in the repository, so the tests that need them skip here.
name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    name: ${{ matrix.os }}, Python ${{ matrix.python }}, ${{ matrix.versions }} versions
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: ubuntu-latest, python: "3.11", versions: pinned}
          - {os: windows-latest, python: "3.14", versions: pinned}
          - {os: macos-latest, python: "3.14", versions: pinned}
          - {os: ubuntu-latest, python: "3.11", versions: lowest}
          - {os: ubuntu-latest, python: "3.x", versions: newest}
    env:
      OPENBLAS_NUM_THREADS: "1"
      PYTHONHASHSEED: "0"
      UV_SYSTEM_PYTHON: "1"
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          check-latest: true

      - name: Install Qt's libraries and the tests' font
        run: |
          case $RUNNER_OS in
            Linux)
              sudo apt-get update
              awk '!/^#/ { print $2 }' scripts/qt-libraries.txt |
                xargs sudo apt-get install --yes fonts-dejavu-core postgresql ;;
            Windows) choco install --yes dejavufonts ;;
            macOS) brew install --cask font-dejavu ;;
          esac

      - name: Install Auditor
        env:
          VERSIONS: ${{ matrix.versions }}
        run: |
          python -m pip install uv
          case $VERSIONS in
            pinned) cp requirements-dev.txt versions.txt ;;
            lowest) uv pip compile pyproject.toml --extra postgres --resolution lowest-direct \
              --only-binary :all: --output-file versions.txt ;;
            newest) touch versions.txt ;;
          esac
          echo import-linter > unused.txt  # It needs a later Rich than the lowest.
          uv pip install --editable ".[dev]" --constraints versions.txt --excludes unused.txt

      - name: Test
        env:
          # The tests get a PostgreSQL cluster of their own.
          SERVER: ${{ runner.os == 'Linux' && 'python tests/postgres.py' || '' }}
        # NumPy announces a change with one of these warnings.
        run: >
          $SERVER python -m pytest --numprocesses auto
          -W error::FutureWarning -o filterwarnings=error::DeprecationWarning:auditor
