"""The validation checks: one small, independent function for each rule."""
