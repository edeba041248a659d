# The Python of the transformers runner, which tools/assay-transformers installs on first use.
name: assay-transformers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pytorch=2.14.1=cpu*  # [cpu] CUDA and macOS take PyPI's
  - pip
  - pip:
      - transformers==5.27.1
      # The release that harness/text/bridge/Cargo.lock holds.
      - llguidance==1.9.1
      # For the processors of multimodal models. conda-forge has no torchvision for this PyTorch, and PyPI's
      # needs runners/transformers/assay_transformers/plain_torchvision.py.
      - torchvision==0.29.2
      - pillow==13.0.0
