site_name: foldwise
theme:
  name: readthedocs
  highlightjs: false
use_directory_urls: false # So that the site also works from the disk.
exclude_docs: |
  *.py
  __pycache__/
extra_css: [site.css]
strict: true
validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            heading_level: 3
            members_order: source
            inherited_members: true
            filters: ["!^_", "!^(card|describe|of|recommendation)$"]
            show_bases: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false
nav:
  - index.md
  - Tutorial: tutorial.md
  - How-to guides:
      - tune.md
      - compare.md
      - thresholds.md
      - groups-and-time.md
      - outliers.md
      - command-line.md
      - coming-from.md
  - Reference:
      - api.md
      - commands.md
      - studies.md
  - Explanations:
      - statistics.md
      - speed.md
      - architecture.md
