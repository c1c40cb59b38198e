"""The rules. `registry` lists them, with those of the packs, and `ruleset` picks the ones in force."""
