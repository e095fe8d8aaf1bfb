"""The subcommands of `seal outcomes`."""
