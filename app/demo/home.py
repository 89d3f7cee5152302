"""The demo's own home, built on first use."""

from pathlib import Path

from app.jobs import Inline
from app.services import accounts
from app.services.access import operator
from app.services.site import Site
from app.settings import Settings
from engine import InputError

VISITORS = ("Head of validation", "Chief actuary", "Non-executive director")
BUILDING, READY = "building", "ready"


def open_home(home: Path | None) -> Site:
    """The demo hands out links to anyone who starts it, so it never opens a home that holds real work."""
    settings = Settings.from_environment()
    alone = dict.fromkeys(["database_url", "dask_scheduler", "public_url", "oidc_issuer"])
    settings = settings.model_copy(update={"home": home or settings.home / "demo", **alone})
    marker, database = settings.home / "demo.txt", settings.home / "tailwise.db"
    state = marker.read_text() if marker.is_file() else None
    if state is None and (settings.home / "datasets").exists():
        raise InputError(f"{settings.home} holds your own work. Give the demo another --home, or use 'tailwise serve'.")
    if state == READY:
        return Site(settings)
    from app.demo import insurer

    # An earlier build was cut short.
    for leftover in settings.home.glob(f"{database.name}*"):
        leftover.unlink()
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    marker.write_text(BUILDING)
    print("Generating a fictional insurer and testing its models…", flush=True)
    insurer.build(Site(settings, Inline), *VISITORS)
    marker.write_text(READY)
    return Site(settings)


def links(site: Site) -> dict[str, str]:
    return {name: f"{accounts.invite(operator(site), name)}?next=/" for name in VISITORS}
