"""The `tailwise` command. Each command imports what it needs, so that `--help` and small runs start quickly."""

import atexit
import gc
import json
import os
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from app.services.access import Caller
    from app.settings import Settings

BAD_INPUT = 2
LOOPBACK = "127.0.0.1"

STYLE: dict[str, Any] = {"no_args_is_help": True, "rich_markup_mode": None}
cli = typer.Typer(
    help="Test an insurer's models, and explain the results to a board.",
    add_completion=False,
    pretty_exceptions_enable=False,
    **STYLE,
)
user = typer.Typer(help="Manage accounts.", **STYLE)
token = typer.Typer(help="Manage API tokens.", **STYLE)
cli.add_typer(user, name="user")
cli.add_typer(token, name="token")

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Home = Annotated[Path | None, typer.Option(metavar="DIR", help="The folder for the database and files.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on; 0 takes any free one.")]
Role = StrEnum("Role", ["viewer", "analyst", "admin"])


@cli.command()
def demo(
    home: Home = None,
    port: Port = 8051,
    browser: Annotated[bool, typer.Option(help="Open the demo in a browser.")] = True,
) -> None:
    """Serve a fictional insurer, generated and run through the real engine."""
    listener = _listen(LOOPBACK, port)

    from app import server
    from app.demo import home as demo_home

    site = demo_home.open_home(home)
    links = {name: _address(listener) + path for name, path in demo_home.links(site).items()}
    print("The demo is running. Each link signs you in once; Ctrl-C stops it.")
    print("\n".join(f"  {name}: {link}" for name, link in links.items()), flush=True)
    if browser:
        typer.launch(next(iter(links.values())))
    server.serve(site, listener)


@cli.command()
def serve(
    home: Home = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = LOOPBACK,
    port: Port = 8050,
) -> None:
    """Serve your own work."""
    listener = _listen(host, port)

    from app import server
    from app.services import accounts

    operator = _operator(home)
    settings, own = operator.site.settings, _address(listener)
    where = f"listens on {own} and is at {settings.public_url}" if settings.public_url else f"is at {own}"
    print(f"Tailwise {where}, with its data in {settings.home}.", flush=True)
    if link := accounts.first_admin_link(operator):
        print(f"This link signs the admin in once: {settings.public_url or own}{link}?next=/", flush=True)
    server.serve(operator.site, listener)


@cli.command()
def studies(as_json: AsJson = False) -> None:
    """List the studies."""
    from engine import registry

    if as_json:
        print(json.dumps([study.declaration() for study in registry.studies()]))
    else:
        print("\n".join(f"{study.name:<20}{study.question}" for study in registry.studies()))


@cli.command()
def run(
    study: Annotated[str, typer.Argument(help="A name from 'tailwise studies'.")],
    data: Annotated[list[str] | None, typer.Option(metavar="[ROLE=]FILE", help="A file to read.")] = None,
    params: Annotated[str, typer.Option(metavar="JSON", help="The params, as a JSON object.")] = "{}",
    setting: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="One param, such as reference.shape=3.")
    ] = None,
    table: Annotated[list[str] | None, typer.Option(metavar="NAME", help="A table to show.")] = None,
    as_json: AsJson = False,
) -> None:
    """Run one study, with no server or database."""
    from app import arguments, cluster
    from engine import InputError, runner

    settings, files = _settings(None), arguments.files(study, data or [])
    prepared = runner.prepare(study, files, arguments.params(params, setting or []), settings.limits)
    with _progress(prepared.seconds) as report, cluster.job(settings, report) as job:
        result = prepared.execute(job)
    if as_json:
        sys.stdout.buffer.write(result.json_bytes(after="\n"))
        return
    from app.render import terminal

    for name in set(table or []) - set(result.tables):
        raise InputError(f"There is no table {name!r}. The tables are {', '.join(result.tables)}.")
    terminal.show(result, table or [])


@cli.command()
def replay(
    pack: Annotated[Path, typer.Argument(metavar="PACK.zip", help="A pack's zip, as it was downloaded.")],
    data_dir: Annotated[
        Path, typer.Option(metavar="DIR", exists=True, file_okay=False, help="Where to look for its data files.")
    ] = Path(),
) -> None:
    """Recompute a pack's runs from their data. Exits 0 only if all agree, and otherwise 1."""
    from app import cluster
    from app.packs.replay import replay as recompute
    from engine.reading.grid import check_bytes
    from engine.wording import printable

    settings = _settings(None)
    if pack.is_dir():
        raise IsADirectoryError(f"{pack} is a folder. Give the zip itself, not what it unpacks to.")
    check_bytes(pack.name, pack.stat().st_size, settings.limits.unpacked_bytes)
    with _progress(expected_seconds=5) as progress, cluster.job(settings, progress) as job:
        report = recompute(pack.read_bytes(), data_dir, settings.limits, job)
    lines = [report.title, f"SHA-256 {report.sha256}", ""]
    for check in report.checks:
        lines += [f"{check.outcome:<14}{check.subject}", *(f"{'':<14}{note}" for note in check.notes)]
    print(printable("\n".join([*lines, "", report.verdict])))
    raise typer.Exit(0 if report.agrees else 1)


@cli.command()
def backup(
    archive: Annotated[Path, typer.Argument(metavar="FILE.zip", help="The file to write.")], home: Home = None
) -> None:
    """Save the database and the uploaded files. The server may be running."""
    from app.store.backup import back_up

    back_up(_settings(home), archive)
    print(f"Saved {archive}. It holds the uploaded files, so keep it as safe as they are.")


@cli.command()
def restore(archive: Annotated[Path, typer.Argument(metavar="FILE.zip", help="A backup.")], home: Home = None) -> None:
    """Unpack a backup into a new home."""
    from app.store.backup import restore as unpack

    unpack(settings := _settings(home), archive)
    print(f"Restored into {settings.home}.")


@user.command("add")
def add_user(name: str, role: Annotated[Role, typer.Option()], home: Home = None) -> None:
    """Add an account, and print its invitation link."""
    from app.services import accounts
    from engine.params import validated

    operator = _operator(home)
    account = accounts.add(operator, validated(accounts.NewAccount, {"name": name, "role": role.value}))
    _print_invitation(account.name, accounts.invite(operator, account.name))


@user.command("reset")
def reset_user(name: str, home: Home = None) -> None:
    """Sign an account out everywhere, clear its password, and print a new invitation link."""
    from app.services import accounts

    _print_invitation(name, accounts.invite(_operator(home), name, reset=True))


@user.command("disable")
def disable_user(name: str, home: Home = None) -> None:
    """End an account's password, sessions, tokens and links. 'user reset' lets them back."""
    from app.services import accounts

    accounts.disable(_operator(home), name)


@user.command("enable")
def enable_user(name: str, home: Home = None) -> None:
    """Let a disabled account in again. A local one also needs a link, from 'user reset'."""
    from app.services import accounts

    accounts.enable(_operator(home), name)


@token.command("create")
def create_token(name: str, home: Home = None) -> None:
    """Print a new API token for an account."""
    from app.services import accounts

    print(accounts.create_token(_operator(home), name))


@token.command("revoke")
def revoke_tokens(name: str, home: Home = None) -> None:
    """End all of an account's API tokens."""
    from app.services import accounts

    accounts.revoke_tokens(_operator(home), name)


def _settings(home: Path | None) -> "Settings":
    from app.settings import Settings

    return Settings.from_environment(**({"home": home} if home else {}))


def _operator(home: Path | None) -> "Caller":
    from app.services.access import operator
    from app.services.site import Site

    return operator(Site(_settings(home)))


def _print_invitation(name: str, path: str) -> None:
    address = _settings(None).public_url
    advice = "" if address else ", with your server's address if it differs"
    print(f"Send {name} this link{advice}. It works once, within a week.")
    print((address or f"http://{LOOPBACK}:8050") + path)


def _listen(host: str, port: int) -> socket.socket:
    """Bound before the slow imports, so that a busy port is reported at once and an early browser waits."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise OSError(f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port.") from None
    # Accepted connections inherit this. Without it each reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@contextmanager
def _progress(expected_seconds: float) -> Iterator[Callable[[float], None]]:
    if expected_seconds < 1 or not sys.stderr.isatty():
        yield lambda _share: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Running", total=1)
        yield lambda share: bar.update(task, completed=share)


def main() -> None:
    # The engine has threads of its own. On busy cores BLAS's would only wait on each other.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and next to no garbage. Collecting among them, and again at exit, slows a small run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        cli()
    except Exception as error:
        from engine.errors import Refusal
        from engine.wording import printable

        if not isinstance(error, Refusal | OSError):
            raise
        print(printable(str(error)), file=sys.stderr)
        sys.exit(BAD_INPUT)
