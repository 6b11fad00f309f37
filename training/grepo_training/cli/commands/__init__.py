"""The subcommands of `grepo-train`."""
