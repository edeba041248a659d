# Builds, runs and tests assay on Linux without a GPU. CUDA and macOS take this release of LibTorch from PyPI.
# The launcher reads the marks: [runner] waits until a command needs a model, [linux] is left out on macOS.
name: assay
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libtorch=2.14.1=cpu_mkl*  # [runner]
  - gxx_linux-64=15  # [linux]
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - rust=1.96
  - nlohmann_json=3.12.0
  - simdjson=4.6
  - fmt=12.1
  - openssl=3.6
  - libboost-devel=1.91
  - cli11=2.7
  - libcurl=8.23
  - zlib=1.3
  - libpng=1.6
  - libjpeg-turbo=3.2
  - libsndfile=1.2
  - soxr=0.1.3
  - libiconv=1.18 # Rust's standard library links it on macOS
  - libhwy=1.4
  - indicators=2.3
  - inja=3.5
  - gtest=1.17
  - cpp-httplib=0.43
  - rapidcheck=2023.4
  - benchmark=1.9
