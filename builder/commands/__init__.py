"""The subcommands of `eldfall`."""
