"""OpDefs to typed Python: `sources` reads them, `model` describes each, `templates/` lay it out, `output` saves it."""
