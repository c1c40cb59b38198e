name: World

on:
  push:
  pull_request:
  merge_group:

permissions:
  contents: read

jobs:
  lorelint:
    runs-on: ubuntu-latest
    steps:
      # The judge comes from the main branch, since a change here could also change lorelint.
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.repository.default_branch }}
          path: judge
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          path: change
      - uses: ./judge
        with:
          working-directory: change
          strict: true
