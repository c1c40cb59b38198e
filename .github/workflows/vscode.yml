# Packs the VS Code extension and tries it in code-server. `.ci/run` skips these tests, since it has none.
name: VS Code

on:
  push:
    branches: [main]
  pull_request:
  merge_group:

permissions:
  contents: read

jobs:
  extension:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: '"$CONDA/bin/conda" create -qy -p "$RUNNER_TEMP/editor" --override-channels -c conda-forge code-server=4.114'
      # Named like this, a missing code-server fails the tests, and does not skip them.
      - run: CODE_SERVER="$RUNNER_TEMP/editor/bin/code-server" scripts/test tests/editors
      - uses: actions/upload-artifact@v7
        with:
          name: lorelint.vsix
          path: editors/vscode/lorelint.vsix
