# Judges each pull request and push: the files must be sound, and their history append-only.
# GitHub starts no run for `[skip ci]`, nor for a push made with GITHUB_TOKEN. To judge those too, see
# "Pushes that start no run" in lorelint's guide to pull requests.
name: lorelint

on:
  pull_request:
  push:
    branches: ["<pattern>"]

permissions:
  contents: read

jobs:
  lorelint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0

      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - name: Install lorelint
        env:
          LORELINT_SOURCE: "<source>"
        # Only house rules with `require` need the extra `rules`, which some runners cannot install.
        run: |
          python -I -m pip install --quiet "lorelint[rules] @ $LORELINT_SOURCE" ||
            python -I -m pip install --quiet "lorelint @ $LORELINT_SOURCE"

      - name: Check the change
        env:
          FOLDER: "<folder>"
          BRANCH: "<branch>"
          BEFORE: ${{ github.event.before }}
        run: |
          if [ "$GITHUB_EVENT_NAME" = push ]; then
            # After a force-push, no branch leads to the commit that was replaced.
            git cat-file -e "$BEFORE" 2>/dev/null || git fetch --quiet origin "$BEFORE" 2>/dev/null || true
            lorelint -C "$FOLDER" check --base "$BEFORE" --exact --format github
          else
            lorelint -C "$FOLDER" check --base "refs/remotes/origin/$BRANCH" --format github
          fi
