"""The command line. Its modules import only Typer up front, so that `--help` is quick."""
