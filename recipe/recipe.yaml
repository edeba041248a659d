# The conda package, for Linux x86-64 without a GPU: see docs/install.md.
# The pins are those of environment.yml, and tests/install_test.cc holds them together.
package:
  name: assay
  version: 0.1.0

source:
  path: ..

build:
  number: 0
  skip: target_platform != "linux-64"
  script:
    file: build.sh
    env:
      ASSAY_JOBS: ${{ env.get("ASSAY_JOBS", default="") }}
      ASSAY_CMAKE_ARGS: ${{ env.get("ASSAY_CMAKE_ARGS", default="") }}
      CARGO_HOME: ${{ env.get("CARGO_HOME", default="") }}
  dynamic_linking:
    overlinking_behavior: error

requirements:
  build:
    - gxx_linux-64 15.*
    - cmake 4.4.*
    - ninja 1.13.*
    - rust 1.96.*
    # The oldest C library that LibTorch accepts.
    - sysroot_linux-64 2.28.*
  # Each library here adds itself to the run requirements.
  host:
    - libtorch 2.14.1.* cpu_mkl*
    - nlohmann_json 3.12.0.*
    - simdjson 4.6.*
    - fmt 12.1.*
    - openssl 3.6.*
    - libboost-devel 1.91.*
    - cli11 2.7.*
    - libcurl 8.23.*
    - zlib 1.3.*
    - libpng 1.6.*
    - libjpeg-turbo 3.2.*
    - libsndfile 1.2.*
    - soxr 0.1.3.*
    - libiconv 1.18.*
    - libhwy 1.4.*
    - indicators 2.3.*
    - inja 3.5.*
  run:
    # LibTorch alone would allow any of its builds, and they differ in speed and in their last digits.
    - libtorch 2.14.1.* cpu_mkl*
    # The OpenMP runtime that LibTorch uses, and libgomp.so.1 as a link to it.
    - llvm-openmp
    - _openmp_mutex

tests:
  - files:
      source:
        - tests/fixtures/tiny-llama/
    script:
      - assay --version
      - assay run diagnostic --model tests/fixtures/tiny-llama --limit 2 --repeats 1 --warmups 0 --threads 1
      - assay audit --strict
      - $PREFIX/share/assay/tools/assay-transformers --help

about:
  summary: A benchmark and reproducibility harness for language models that return structured answers
  license: MIT
  license_file: LICENSE
