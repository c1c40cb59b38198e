# These run the code in this clone, from the .venv that `scripts/setup dev` makes.
# A world's own repository uses the published hooks instead: see docs/guides/hook.md.
repos:
  - repo: local
    hooks:
      - id: lorelint
        name: lorelint
        entry: .venv/bin/lorelint hook
        language: system
        always_run: true
        pass_filenames: false
      - id: schemas
        name: schemas match the spec
        entry: sh -c '.venv/bin/lorelint schema derive docs/*-schema.md --out schemas --check'
        language: system
        files: ^(docs/.*-schema\.md|schemas/.*)$
        pass_filenames: false
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format
        language: system
        types: [python]
