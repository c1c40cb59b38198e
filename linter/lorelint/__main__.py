"""Starts the command line."""

import sys


def main() -> None:
    """Run a command. An agent runs `guard` around every tool, so that goes straight to its work."""
    if sys.argv[1:] == ["guard"]:
        from lorelint import agent_hook

        sys.exit(agent_hook.run())
    from lorelint import cli

    cli.main()


if __name__ == "__main__":
    main()
