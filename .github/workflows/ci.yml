name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - run: bash .ci/run
      - name: Summarise the sample's build
        if: ${{ !cancelled() && hashFiles('data/sample/stats/*.json') != '' }}
        run: .venv/bin/han2han report --markdown >> "$GITHUB_STEP_SUMMARY"
