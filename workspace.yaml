load_from:
  - python_module: han2han_assets.definitions
