"""The `tailwise` command. Each command imports what it needs, so that `--help` and small runs start quickly."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

BAD_INPUT = 2

cli = typer.Typer(
    help="Test an insurer's models, and explain the results to a board.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@cli.command()
def studies(as_json: AsJson = False) -> None:
    """List the studies."""
    from engine import registry

    for study in registry.studies():
        print(f"{study.name:<12}{study.question}")


@cli.command()
def run(
    study: Annotated[str, typer.Argument(help="A name from `tailwise studies`.")],
    data: Annotated[list[str] | None, typer.Option(metavar="[ROLE=]FILE", help="A file to read.")] = None,
    params: Annotated[str, typer.Option(metavar="JSON", help="The params, as a JSON object.")] = "{}",
    as_json: AsJson = False,
) -> None:
    """Run one study, with no server or database."""
    from engine import InputError, run

    try:
        result = run(study, Path(data[0]) if data else None, **json.loads(params))
    except InputError as error:
        print(error, file=sys.stderr)
        raise typer.Exit(BAD_INPUT) from None
    print(result.to_json() if as_json else result)


def main() -> None:
    cli()
