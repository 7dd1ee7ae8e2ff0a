"""`python -m gazesdk` is the `gazesdk` command."""

from gazesdk.cli.main import main

main(prog_name="gazesdk")
