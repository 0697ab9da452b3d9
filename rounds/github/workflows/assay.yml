# Add the assay label to an issue for a blind board. Reply "/assay choose B" for a pull request.
name: Assay

on:
  issues:
    types: [labeled]
  issue_comment:
    types: [created]

permissions: {}

jobs:
  # Assay checks the sender too. Checking here keeps a stranger's comment out of the queue below,
  # where it would take the place of a waiting run.
  sender:
    if: >-
      !github.event.issue.pull_request && github.event.sender.type != 'Bot' &&
      (github.event.label.name == 'assay' || contains(github.event.comment.body, '/assay'))
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    permissions:
      contents: read
    outputs:
      permission: ${{ steps.ask.outputs.permission }}
      queue: ${{ steps.ask.outputs.queue }}
    steps:
      - id: ask
        name: Look up the sender's permission
        env:
          GH_TOKEN: ${{ github.token }}
          COMMENT: ${{ github.event.comment.body }}
        run: |
          # A queue holds one waiting run. A comment that makes no choice gets a queue of its own.
          queue=issue
          if [[ -n "$COMMENT" ]] && ! awk '
            /^ ? ? ?(```|~~~)/ { fenced = !fenced }
            !fenced && tolower($0) ~ /^[ \t]*\/assay[ \t]+choose:?[ \t]+[^ \t\r]/ { found = 1 }
            END { exit !found }' <<< "$COMMENT"
          then queue="$GITHUB_RUN_ID"; fi
          echo "queue=$queue" >> "$GITHUB_OUTPUT"
          path="repos/$GITHUB_REPOSITORY/collaborators/$GITHUB_ACTOR/permission"
          permission=$(gh api "$path" --jq .permission) || permission=unknown
          echo "permission=$permission" >> "$GITHUB_OUTPUT"

  round:
    needs: sender
    if: needs.sender.outputs.permission != 'read' && needs.sender.outputs.permission != 'none'
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    concurrency:
      group: assay-${{ github.event.issue.number }}-${{ needs.sender.outputs.queue }}
      cancel-in-progress: false
    permissions:
      contents: write
      issues: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # A pack's fixture may be an earlier commit.
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install Assay and its sandbox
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
      # This step has no secret. If it fails, the next says in the issue which agent is missing.
      - name: Install the agents that the issue names
        continue-on-error: true
        env:
          ISSUE: ${{ github.event.issue.body }}
          ASSAY_MODELS: ${{ vars.ASSAY_MODELS }}
        run: |
          if [[ -d .assay/agents ]]; then mkdir -p ~/.assay && cp -R .assay/agents ~/.assay; fi
          assay get-agents <(printf %s "$ISSUE")
      - name: Run the round, or record the choice
        run: assay github
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
          ASSAY_SECRET: ${{ secrets.ASSAY_SECRET }}
          # One of these is enough.
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          OPENROUTER_API_KEY: ${{ secrets.OPENROUTER_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          # Optional: what runs when an issue does not say.
          ASSAY_PACK: ${{ vars.ASSAY_PACK }}
          ASSAY_MODELS: ${{ vars.ASSAY_MODELS }}
