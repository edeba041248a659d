# A tag such as v0.2.0 gets a draft release with a wheel for each platform and release of PyTorch.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    name: ${{ matrix.os }}, PyTorch ${{ matrix.torch }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15]
        torch: ["2.11.0", "2.14.1"]
    env:
      ASSAY_TORCH: ${{ matrix.torch }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      - name: Make room for PyTorch
        if: runner.os == 'Linux'
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet

      - run: tools/wheel --out dist

      - run: tools/test --only=wheel

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}-${{ matrix.torch }}
          path: dist/*.whl
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: wheel
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true

      - run: |
          sha256sum -- *.whl >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --verify-tag \
            --notes "Take the wheel for your platform and your release of PyTorch. CHANGELOG.md says how to upgrade." \
            -- *.whl SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
