"""What a team would write for itself: python-frontmatter and jsonschema. Arguments: SCHEMA PATH."""

import json
import sys
from pathlib import Path

import frontmatter
import jsonschema

schema, target = map(Path, sys.argv[1:])
validator = jsonschema.Draft7Validator(json.loads(schema.read_bytes()))
files = [target] if target.is_file() else target.glob("*/npcs/*/memories/*.md")
verdicts = [validator.is_valid(frontmatter.load(file).metadata) for file in files]
sys.exit(not (verdicts and all(verdicts)))
