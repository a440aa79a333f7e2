name: cave-host
description: Runs a locked team of LLM agents on a task, and opens a pull request if its gates pass.

inputs:
  task:
    description: What the team should do.
    required: true
  team:
    description: The team file, which must have a lock.
    default: team.toml
  signers:
    description: The text of a signers file. If it is given, one of its keys must have signed the lock.
    default: ""
  trust:
    description: The hash of what the team may reach outside its repository, if it reaches anything.
    default: ""
  token:
    description: Pushes the branch and opens the pull request. cave-host does not get it.
    default: ${{ github.token }}

outputs:
  pull-request:
    description: The pull request's URL. It is empty if the team changed nothing.
    value: ${{ steps.open.outputs.url }}

runs:
  using: composite
  steps:
    - name: Install cave-host
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
      run: |
        if [[ $RUNNER_OS != Linux ]]; then
          echo "::error::cave-host has a sandbox only on Linux"
          exit 1
        fi
        # Not the Action's ref, which may be a commit.
        version=$(sed -n '/^\[workspace.package]/,/^\[/s/^version = "\(.*\)"/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")
        release=$GITHUB_SERVER_URL/${ACTION_REPOSITORY:-$GITHUB_REPOSITORY}/releases/download/v$version
        archive=cave-host-$(uname -m)-unknown-linux-gnu.tar.gz
        folder=$(mktemp -d "$RUNNER_TEMP/cave-host.XXXXXX")
        cd "$folder"
        for file in "$archive" "$archive.sha256"; do
          curl --fail --silent --show-error --location --retry 3 --output "$file" "$release/$file"
        done
        sha256sum --check --strict "$archive.sha256"
        mkdir bin
        tar -xzf "$archive" -C bin cave-host
        echo "$folder/bin" >>"$GITHUB_PATH"

    - name: Run the team
      id: team
      shell: bash
      env:
        CAVE_TASK: ${{ inputs.task }}
        CAVE_TEAM: ${{ inputs.team }}
        CAVE_SIGNERS: ${{ inputs.signers }}
        CAVE_TRUST: ${{ inputs.trust }}
      run: |
        # The calling workflow may have set these for the whole job.
        unset GH_TOKEN GITHUB_TOKEN
        if [[ -z ${CAVE_TASK//[[:space:]]/} ]]; then
          echo "::error::the task is empty"
          exit 1
        fi
        if ! base=$(git symbolic-ref --quiet HEAD); then
          echo "::error::check out the branch that the pull request should go to"
          exit 1
        fi
        random() { od -An -N"$1" -tx1 /dev/urandom | tr -d ' \n'; }
        folder=$(mktemp -d "$RUNNER_TEMP/cave-host.XXXXXX")
        branch=cave/$GITHUB_RUN_ID-$(random 4)
        flags=(--locked "--branch=$branch" "--task=$CAVE_TASK")
        if [[ $CAVE_TRUST ]]; then flags+=("--trust=$CAVE_TRUST"); fi
        if [[ $CAVE_SIGNERS ]]; then
          printf '%s\n' "$CAVE_SIGNERS" >"$folder/signers"
          flags+=("--signers=$folder/signers")
        fi

        # The runner obeys commands in a step's output, and this output quotes the task and the agents.
        resume=$(random 16)
        echo "::stop-commands::$resume"
        trap 'printf "\n::%s::\n" "$resume"' EXIT
        cave-host run "${flags[@]}" -- "$CAVE_TEAM" 2>&1

        if ! git show-ref --quiet --verify "refs/heads/$branch"; then
          echo "The team changed nothing, so there is no pull request."
          exit 0
        fi
        cave-host show --markdown >"$folder/body.md"
        printf '%s\n' "base=${base#refs/heads/}" "branch=$branch" "body=$folder/body.md" >>"$GITHUB_OUTPUT"

    - name: Open the pull request
      id: open
      if: steps.team.outputs.branch != ''
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        CAVE_BASE: ${{ steps.team.outputs.base }}
        CAVE_BRANCH: ${{ steps.team.outputs.branch }}
        CAVE_BODY: ${{ steps.team.outputs.body }}
      run: |
        title=$(git log -1 --format=%s "refs/heads/$CAVE_BRANCH")
        git -c credential.helper= -c 'credential.helper=!gh auth git-credential' \
          push --no-verify origin "refs/heads/$CAVE_BRANCH"
        url=$(gh pr create "--base=$CAVE_BASE" "--head=$CAVE_BRANCH" "--title=$title" "--body-file=$CAVE_BODY")
        echo "url=$url" | tee -a "$GITHUB_OUTPUT"
