name: GREPO Localizer
description: Comments on an issue with the code that its fix likely changes, or explains failed tests.
branding:
  icon: crosshair
  color: blue

inputs:
  junit:
    description: JUnit XML reports, a path or a glob on each line. Their suspects go to the job's summary.
    default: ""
  path:
    description: The folder of the checkout.
    default: "."
  top:
    description: How many suspects to show, from 1 to 10.
    default: "5"
  min-score:
    description: The score that the first suspect needs for a comment, from 0 to 1.
    default: "0.35"

# No expression reads the event, and no script holds an expression: values come through `env`.
# With -I, Python imports nothing from the checkout.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false

    - name: Install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        if [ ! -x "$RUNNER_TEMP/grepo/bin/grepo" ]; then
          "$PYTHON" -I -m venv "$RUNNER_TEMP/grepo"
          "$RUNNER_TEMP/grepo/bin/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"
        fi

    - id: cache
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/grepo-index
        key: grepo-index-${{ runner.os }}-${{ inputs.path }}-${{ github.sha }}
        restore-keys: grepo-index-${{ runner.os }}-${{ inputs.path }}-

    - name: Summarize the failed tests
      if: inputs.junit != ''
      shell: bash
      env:
        GREPO_INDEX_DIR: ${{ runner.temp }}/grepo-index
        INPUT_JUNIT: ${{ inputs.junit }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_TOP: ${{ inputs.top }}
      run: '"$RUNNER_TEMP/grepo/bin/python" -I -m grepo.action summarize'

    - name: Comment on the issue
      if: inputs.junit == '' && github.event_name == 'issues'
      shell: bash
      env:
        GREPO_INDEX_DIR: ${{ runner.temp }}/grepo-index
        INPUT_MIN_SCORE: ${{ inputs.min-score }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_TOP: ${{ inputs.top }}
        GITHUB_TOKEN: ${{ github.token }}
        # A token that the workflow keeps for `gh` would be preferred, and write as somebody else.
        GH_HOST: ""
        GH_TOKEN: ""
      run: '"$RUNNER_TEMP/grepo/bin/python" -I -m grepo.action comment'

    - name: Index
      if: inputs.junit == '' && github.event_name != 'issues'
      shell: bash
      env:
        GREPO_INDEX_DIR: ${{ runner.temp }}/grepo-index
        INPUT_PATH: ${{ inputs.path }}
      run: '"$RUNNER_TEMP/grepo/bin/python" -I -m grepo.action index'

    - if: inputs.junit == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/grepo-index
        key: ${{ steps.cache.outputs.cache-primary-key }}
