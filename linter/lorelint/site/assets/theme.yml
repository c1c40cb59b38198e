# What the manual (mkdocs.yml) and `lorelint site` have in common.
theme:
  name: material
  font: false
  icon:
    logo: material/book-open-page-variant
  features:
    - navigation.tabs
    - navigation.sections
    - navigation.prune
    - content.code.copy
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: custom
      accent: custom
      toggle: { icon: material/weather-night, name: Switch to dark }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: custom
      accent: custom
      toggle: { icon: material/weather-sunny, name: Switch to light }

# Search is lorelint's own: see search.py.
plugins: []
# So that links work in pages opened from disk.
use_directory_urls: false

extra:
  generator: false
  homepage: index.html
extra_css: [assets/page.css, assets/search.css, assets/atlas.css]
extra_javascript: [assets/page.js, assets/search.js]

# mkdocs leaves out a folder of this name unless told otherwise.
exclude_docs: |
  !/templates/
  *.py
  __pycache__/

markdown_extensions:
  - admonition
  - attr_list
  - pymdownx.highlight: { pygments_lang_class: true }
  - pymdownx.superfences
  - toc: { permalink: true }

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
