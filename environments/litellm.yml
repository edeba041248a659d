# LiteLLM's proxy, a real gateway for tools/pinned.
name: assay-litellm
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pip
  - pip:
      - litellm[proxy]==1.108.22
