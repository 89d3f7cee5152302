"""The web process's log, which holds no personal data or secret.

An exception's words, or a library's, may quote a cell, a name or a database's password. So an exception is logged as
its kind and place, and a library's message only if it stands word for word in that library's source.
"""

import errno
import linecache
import logging
import sys
import threading
import time
import traceback
import warnings
from pathlib import Path
from typing import Any

log = logging.getLogger(__name__)

OUR_FOLDER = Path(__file__).parent
OUR_PACKAGES = ("app", "engine")
MOST_CALLS = 8
# These add a handler with a format of its own, unless they find one.
OPINIONATED = ("dbos", "dash.dash")


def set_up() -> None:
    # Records are cleaned as they are made, so it does not matter whose handler writes them.
    logging.setLogRecordFactory(_clean_record)
    logging.Formatter.converter = time.gmtime
    logging.basicConfig(
        format="%(asctime)s %(levelname)s %(name)s: %(message)s", datefmt="%Y-%m-%dT%H:%M:%SZ", force=True
    )
    logging.getLogger("app").setLevel(logging.INFO)
    for name in OPINIONATED:
        logging.getLogger(name).handlers = [logging.NullHandler()]
    warnings.showwarning = _log_warning
    sys.excepthook = lambda _kind, error, _trace: _log_uncaught(error)
    threading.excepthook = lambda hook: _log_uncaught(hook.exc_value)
    sys.unraisablehook = lambda hook: _log_uncaught(hook.exc_value)


def causes(error: BaseException | None) -> list[BaseException]:
    """The error, and then what led to it."""
    chain: list[BaseException] = []
    while error is not None and error not in chain:
        chain.append(error)
        error = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__ or error.__context__
    return chain


def code_of(error: BaseException) -> str | None:
    """The system's or the database's name for what went wrong."""
    if isinstance(error, OSError):
        return errno.errorcode.get(error.errno or 0)
    return getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", None)


def described(error: BaseException) -> str:
    """Its kind and its causes' kinds, then where it was raised and our own calls that led there."""
    kinds = " from ".join(" ".join(filter(None, [type(cause).__name__, code_of(cause)])) for cause in causes(error))
    calls = [
        f"{frame.f_globals.get('__name__')}.{frame.f_code.co_name}:{line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    shown = calls[-1:] + [call for call in reversed(calls[:-1]) if call.partition(".")[0] in OUR_PACKAGES]
    return f"{kinds} at {' < '.join(shown[:MOST_CALLS])}" if shown else kinds


def _clean_record(*arguments: Any, **named: Any) -> logging.LogRecord:
    record = logging.LogRecord(*arguments, **named)
    error = record.exc_info[1] if record.exc_info else None
    if Path(record.pathname).is_relative_to(OUR_FOLDER):
        words = record.getMessage()
    else:
        is_fixed = isinstance(record.msg, str) and record.msg in "".join(linecache.getlines(record.pathname))
        words = f"{record.msg.strip() if is_fixed else 'Message withheld'} ({record.filename}:{record.lineno})"
        # Libraries often put the exception that they are handling into their words.
        error = error or sys.exception()
    record.msg = f"{words}: {described(error)}" if error else words
    record.args, record.exc_info, record.stack_info = (), None, None
    return record


def _log_warning(
    message: object, category: type[Warning], filename: str, lineno: int, file: object = None, line: object = None
) -> None:
    log.warning("%s (%s:%d)", category.__name__, Path(filename).name, lineno)


def _log_uncaught(error: BaseException | None) -> None:
    if not isinstance(error, SystemExit):
        log.error("Uncaught", exc_info=error)
