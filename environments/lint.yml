# The tools of tools/lint. Clippy and rustfmt come with the compiler, in environment.yml.
name: assay-lint
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22.1.0
  - clang-format=22.1.0
  # For Clang's own headers, such as stddef.h, which clang-tools lacks.
  - clang-22=22.1.0
  - python=3.11
  - ruff=0.16.9
  - mypy=2.3.0
  - shellcheck=0.11.0
