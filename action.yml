name: lorelint
description: Check a change to a world's memories, souls and ledgers, and keep their history append-only.
branding:
  icon: book-open
  color: green

inputs:
  working-directory:
    description: The top of the checkout, or the subfolder that holds lorelint's settings.
    default: .
  strict:
    description: Whether new warnings fail the check too, `true` or `false`.
    default: "false"
  all:
    description: Whether findings that the base already had are reported too, `true` or `false`.
    default: "false"
  sarif-file:
    description: A path from the workspace at which to write all findings, old ones too, as SARIF.
    default: ""

# Inputs reach the scripts only through `env`, so that no shell reads them as code.
# Python always runs with -I, so that it imports nothing from the folder under review.
# The job's environment is left alone, so each step tells Python where its library is: outside the hosted
# tool cache, as on a self-hosted runner, it cannot start otherwise.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false

    - name: Install lorelint
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/*}/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        cd "$RUNNER_TEMP"
        "$PYTHON" -I -m venv --without-pip lorelint-venv
        install=("$PYTHON" -I -m pip --python lorelint-venv install --quiet --no-compile)
        if ! "${install[@]}" --only-binary cel-expr-python "${GITHUB_ACTION_PATH}[rules]"; then
          echo "Installing lorelint without the extra 'rules', which only house rules with 'require' need."
          "${install[@]}" "$GITHUB_ACTION_PATH"
        fi

    - name: Check the change
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        LORELINT_DIRECTORY: ${{ inputs.working-directory }}
        LORELINT_STRICT: ${{ inputs.strict }}
        LORELINT_ALL: ${{ inputs.all }}
        LORELINT_SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/*}/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        if [ "$RUNNER_OS" = Windows ]; then bin=Scripts; else bin=bin; fi
        "$RUNNER_TEMP/lorelint-venv/$bin/python" -I "$GITHUB_ACTION_PATH/scripts/github_action.py"
