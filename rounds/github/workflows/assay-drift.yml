# Runs the monitors that "assay freeze" wrote to assay-frozen/, and fails while an alert is open.
name: Assay drift

on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:

permissions:
  contents: write

concurrency:
  group: assay-drift
  cancel-in-progress: false

jobs:
  drift:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # A pack's fixture may be an earlier commit.
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install Assay and its sandbox
        id: install
        if: hashFiles('assay-frozen/monitors/*.json') != ''
        env:
          ASSAY_SOURCE: ${{ vars.ASSAY_SOURCE }}
        run: |
          if [[ "$ASSAY_SOURCE" != git+* ]]; then
            echo "::error::Set the repository variable ASSAY_SOURCE to git+https://HOST/OWNER/assay@COMMIT"
            exit 2
          fi
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap
          # Ubuntu keeps user namespaces from bubblewrap. This machine is thrown away after the job.
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          # Outside the checkout, which sandboxed code must not be able to read.
          python -m venv "$RUNNER_TEMP/assay"
          "$RUNNER_TEMP/assay/bin/pip" install --quiet "$ASSAY_SOURCE"
          echo "$RUNNER_TEMP/assay/bin" >> "$GITHUB_PATH"
      - name: Check for drift
        if: steps.install.outcome == 'success'
        run: assay drift-check --frozen assay-frozen --save
        env:
          # One of these is enough.
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          OPENROUTER_API_KEY: ${{ secrets.OPENROUTER_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - name: Commit the longer history
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git add assay-frozen
          if git diff --cached --quiet; then exit 0; fi
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git commit --quiet -m "Record a drift check"
          gh auth setup-git
          git pull --quiet --rebase
          git push --quiet
