# This has not been run on GitHub.
#
# .ci/run fails if a test skips, and many tests need reference material that is not in this
# repository (see CONTRIBUTING.md). Set the variable SHARED_REPOSITORY to a repository that holds
# it, and the secret SHARED_TOKEN if that is private. Without them, those tests skip, and a green
# run does not show agreement with the official scorers.
name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    env:
      CALLGAUGE_SHARED: ${{ github.workspace }}/shared
      # A fork's pull request gets no secrets.
      HAS_SHARED: ${{ vars.SHARED_REPOSITORY != '' && !github.event.pull_request.head.repo.fork }}
    steps:
      - uses: actions/checkout@v4
        with:
          path: callgauge
          fetch-depth: 0 # `make package` installs from this clone.
          persist-credentials: false
      - if: env.HAS_SHARED == 'true'
        uses: actions/checkout@v4
        with:
          repository: ${{ vars.SHARED_REPOSITORY }}
          token: ${{ secrets.SHARED_TOKEN || github.token }}
          path: shared
          persist-credentials: false
      - if: env.HAS_SHARED != 'true'
        run: |
          echo "CALLGAUGE_MAY_SKIP=1" >> "$GITHUB_ENV"
          echo "::warning::Without the reference material, the tests that need it are skipped."
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # Ubuntu 24.04 restricts the user namespaces that bubblewrap needs.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: bash .ci/run
        working-directory: callgauge
