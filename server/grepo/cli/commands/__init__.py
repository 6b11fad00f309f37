"""The subcommands. Each module is imported only when one of its own runs."""
