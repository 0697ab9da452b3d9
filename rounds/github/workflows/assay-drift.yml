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
      # This step has no secret. If it fails, the monitor of a missing agent cannot be checked.
      - name: Install the agents that the monitors name
        if: steps.install.outcome == 'success'
        continue-on-error: true
        run: |
          if [[ -d .assay/agents ]]; then mkdir -p ~/.assay && cp -R .assay/agents ~/.assay; fi
          assay get-agents assay-frozen/monitors/*.json
      - name: Check for drift
        if: steps.install.outcome == 'success'
        run: |
          # The branch assay-drift holds each file's longer history, and what that grew from.
          # A file that has been frozen anew, or deleted, is taken as the default branch has it.
          for file in assay-frozen/monitors/*.json; do
            base=$(git rev-parse -q --verify "origin/assay-drift:base/${file#*/}") || continue
            if [[ "$base" == "$(git rev-parse "HEAD:$file")" ]]; then
              git show "origin/assay-drift:$file" > "$file"
            fi
          done
          assay drift-check --frozen assay-frozen --save
        env:
          # One of these is enough.
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          OPENROUTER_API_KEY: ${{ secrets.OPENROUTER_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - name: Commit the longer history to a branch of its own
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git add assay-frozen
          tree=$(printf '040000 tree %s\t%s\n' \
            "$(git write-tree --prefix=assay-frozen/)" assay-frozen \
            "$(git rev-parse HEAD:assay-frozen)" base | git mktree)
          parents=()
          if last=$(git rev-parse -q --verify origin/assay-drift); then parents=(-p "$last"); fi
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          commit=$(git commit-tree "${parents[@]}" -m "Record a drift check" "$tree")
          gh auth setup-git
          git push --quiet origin "$commit:refs/heads/assay-drift"
