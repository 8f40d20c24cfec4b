# Deleted files are never passed to a hook, so each always runs. `verbose` lets a hook that passes list its warnings.
- id: tausik-verify
  name: tausik verify
  description: The staged content is proven. Runs just the tests that are pending.
  entry: git-tausik-hook --from-repo verify
  language: python
  stages: [pre-commit, pre-merge-commit]
  always_run: true
  pass_filenames: false
  require_serial: true
  verbose: true
  minimum_pre_commit_version: 3.2.0
- id: tausik-gates
  name: tausik gates
  description: The commit gates pass. They are ruff, the active task's scope, and the project's own.
  entry: git-tausik-hook --from-repo gates
  language: python
  stages: [pre-commit, pre-merge-commit]
  always_run: true
  pass_filenames: false
  require_serial: true
  verbose: true
  minimum_pre_commit_version: 3.2.0
- id: tausik-trailer
  name: tausik trailer
  description: Names the commit's task in a Tausik-Task trailer.
  entry: git-tausik-hook --from-repo trailer
  language: python
  stages: [commit-msg]
  always_run: true
  require_serial: true
  verbose: true
  minimum_pre_commit_version: 3.2.0
- id: tausik-coherence
  name: tausik coherence
  description: The commit breaks no import, entry point, test, link or version.
  entry: git-tausik-hook --from-repo coherence
  language: python
  stages: [pre-commit, pre-merge-commit]
  always_run: true
  pass_filenames: false
  require_serial: true
  verbose: true
  minimum_pre_commit_version: 3.2.0
