"""Add the statements of a typed list to a `ParsedParty`. Start at `statements.resolve_statements`.

`metadata` parses labels, the faction and declared values. `entries` parses models and upgrades with
a `state.Cursor`, and `actions` adds them. `bearers`, `counts` and `references` decide which model
has an upgrade, what a bare number means, and whether a repeated name is another model.
"""
