INHERIT: linter/lorelint/site/assets/theme.yml

site_name: lorelint
site_description: Keeps a game world's memories, souls and ledgers sound, and their history append-only.
site_url: !ENV [SITE_URL, ""]
hooks: [scripts/mkdocs_hook.py]
watch: [world, schemas, linter/lorelint/site/assets, linter/lorelint/packs/world/atlas/assets]

# The hook generates commands.md, schemas/, rules/ and atlas/, and fills in the last two menus.
nav:
  - Home: index.md
  - Install: install.md
  - Guides:
      - Writing:
          - tutorial.md
          - guides/refused.md
          - guides/append-only.md
          - guides/branches.md
          - guides/review.md
          - guides/asking.md
          - guides/atlas.md
          - guides/editor.md
      - Setting up:
          - guides/hook.md
          - guides/pull-requests.md
          - guides/rescue.md
      - Any content:
          - guides/collections.md
          - recipes/vault.md
          - recipes/decisions.md
          - recipes/database.md
      - Engines and agents:
          - guides/agent-memory.md
          - guides/engine.md
          - guides/engine-commands.md
          - guides/mcp.md
          - guides/recall.md
          - guides/ledger.md
          - guides/anchors.md
  - Spec:
      - memory-schema.md
      - soul-schema.md
      - town-schema.md
      - ledger-schema.md
      - anchor-schema.md
      - lexicon-schema.md
      - amendment-schema.md
      - schemas/index.md
      - field-tables.md
      - Templates:
          - templates/memory.md
          - templates/soul.md
          - templates/town.md
          - templates/ledger.md
          - templates/persona.md
          - templates/anchor.md
  - Rules: rules/index.md
  - Reference:
      - commands.md
      - settings.md
      - house-rules.md
      - guides/infer.md
      - reports.md
      - guides/interruptions.md
      - api.md
      - performance.md
  - Example world: atlas/index.md
