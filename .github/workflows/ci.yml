# The scripts install all that they need, so this only calls them and keeps their caches.
name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  check:
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        include:
          - {name: Linux, os: ubuntu-24.04, script: .ci/run}
          - {name: macOS, os: macos-15, script: .ci/test}
    env:
      # Not the environments: they would fill the repository's share of the cache.
      CACHED_FOLDERS: |
        ~/.cache/assay/cargo
        ~/.cache/assay/ccache
        ~/.cache/assay/tidy
        ~/.cache/huggingface/hub
      CCACHE_MAXSIZE: 2G
    steps:
      - uses: actions/checkout@v6
        with:
          # The lint starts with the files that changed last.
          fetch-depth: 0
          persist-credentials: false

      - name: Make room for the environments
        if: runner.os == 'Linux'
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet

      # An entry cannot be changed, so each commit saves its own and starts from the nearest.
      - uses: actions/cache/restore@v5
        id: cache
        with:
          path: ${{ env.CACHED_FOLDERS }}
          key: ${{ matrix.os }}-${{ hashFiles('environment.yml', 'environments/*.yml') }}-${{ github.sha }}
          restore-keys: |
            ${{ matrix.os }}-${{ hashFiles('environment.yml', 'environments/*.yml') }}-
            ${{ matrix.os }}-

      - run: ${{ matrix.script }}

      # After a failure too, so that the next attempt does not compile from nothing.
      - uses: actions/cache/save@v5
        if: ${{ !cancelled() && steps.cache.outputs.cache-hit != 'true' }}
        with:
          path: ${{ env.CACHED_FOLDERS }}
          key: ${{ steps.cache.outputs.cache-primary-key }}
