"""Swiss tournament pairing, scoring and standings."""
