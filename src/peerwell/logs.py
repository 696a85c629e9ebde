"""The server's log, which must hold nothing that a member wrote or searched for."""

import logging
import sys
import threading
import traceback
from typing import Any

log = logging.getLogger(__name__)


def start_logging() -> None:
    """Records are cleaned as they are made, so this holds for every handler in the process."""
    logging.setLogRecordFactory(private_record)
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    sys.excepthook = lambda _kind, error, _trace: _log_fault(error)
    threading.excepthook = lambda fault: _log_fault(fault.exc_value)
    sys.unraisablehook = lambda fault: _log_fault(fault.exc_value)


def private_record(*args: Any, **kwargs: Any) -> logging.LogRecord:
    """An exception's message can quote anything, as can the values that a library logs."""
    record = logging.LogRecord(*args, **kwargs)
    if record.exc_info:
        record.exc_text, record.exc_info = _where(record.exc_info[1]), None
    if not (record.name or "").startswith("peerwell"):
        record.msg, record.args = str(record.msg).partition("\n")[0], ()
    return record


def _log_fault(error: BaseException | None) -> None:
    log.error("Something went wrong in Peerwell.", exc_info=error)


def _where(error: BaseException | None) -> str:
    """A traceback with each exception's type and lines of code, and without its message."""
    chain: list[BaseException] = []
    while error is not None and error not in chain:
        chain.append(error)
        members = error.exceptions if isinstance(error, BaseExceptionGroup) else [None]
        error = members[0] or error.__cause__ or error.__context__
    return "\n".join(
        f"Traceback:\n{''.join(traceback.format_tb(each.__traceback__))}{type(each).__qualname__}"
        for each in reversed(chain)
    )
