# Both hooks always run and take no file names: pre-commit would skip a commit that only deletes.
- id: lorelint
  name: lorelint
  description: Refuse a commit that breaks the world's files or rewrites their history.
  entry: lorelint hook
  language: python
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"

- id: lorelint-fix
  name: lorelint fix
  description: Make the safe repairs, and write the rumors and fades that are due.
  entry: lorelint fix --hook
  language: python
  always_run: true
  pass_filenames: false
  stages: [pre-commit, manual]
  minimum_pre_commit_version: "3.2.0"
