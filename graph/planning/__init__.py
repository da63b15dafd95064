"""From operations to a callable: lowering, optimisation, placement and code generation."""
