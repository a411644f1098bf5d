"""Serving the operator's page beside a run."""

import contextlib
import secrets
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Self
from urllib.parse import urlencode

from bridge.client import Cell
from bridge.core.call import Approver
from bridge.errors import ArmbridgeError, import_extra
from bridge.gate.gate import Gate
from bridge.web.approvals import Approvals
from bridge.web.guard import Guard, check_exposure, listen

MAX_BODY = 16_384  # bytes


class OperatorPage:
    """Pass `approver` to `connect`, enter `serve(cell)`, and show `url` to the operator alone.

    Whoever reaches the page (with the token, if there is one) can watch and stop. Driving, approving and releasing
    a stop need a key that exists only in this object and in `url`, because an agent may well know the token.
    `runs` is the folder of the past runs to list: by default the one that holds this run's record.
    `reviewed` says that a `ModelReviewer` is the run's approver, with this page's `approver` as its person.
    """

    def __init__(
        self,
        *,
        host: str = "127.0.0.1",
        port: int = 8765,
        token: str | None = None,
        supervised: bool = False,
        runs: str | Path | None = None,
        reviewed: bool = False,
    ) -> None:
        check_exposure(host, token)
        listen(host, port).close()  # a port that is taken is refused now, before a run has begun
        import_extra("starlette", "web")
        self._uvicorn = import_extra("uvicorn", "web")
        self._host, self._port, self._token = host, port, token
        self._runs = None if runs is None else Path(runs).expanduser()
        self._key = secrets.token_urlsafe(18)
        self.supervised = supervised
        self._approvals = Approvals(every_motion=supervised) if supervised or reviewed else None

    @property
    def approver(self) -> Approver | None:
        return self._approvals

    @property
    def url(self) -> str:
        """The operator's link. Its secrets are in the fragment, which a browser sends to no server."""
        host = {"0.0.0.0": "127.0.0.1", "": "127.0.0.1", "::": "::1"}.get(self._host, self._host)
        fragment = urlencode({"key": self._key} | ({"token": self._token} if self._token else {}))
        return f"http://{f'[{host}]' if ':' in host else host}:{self._port}/#{fragment}"

    @contextlib.contextmanager
    def serve(self, cell: Cell) -> Iterator[Self]:
        """Serve from a thread of its own. With port 0, `url` has the chosen port once inside."""
        from bridge.web.routes import WITHOUT_TOKEN, Routes

        if not isinstance(gate := getattr(cell, "transport", None), Gate):
            raise ArmbridgeError("the page needs a cell that runs in this process. For a ROS node, start it with --web")
        routes = Routes(gate, self._key, self._approvals, self._runs or _folder_of_runs(gate))
        app = Guard(routes.app, host=self._host, token=self._token, max_body=MAX_BODY, public=WITHOUT_TOKEN)
        config = self._uvicorn.Config(
            app, log_config=None, access_log=False, lifespan="off", ws="none", timeout_graceful_shutdown=2
        )
        server = self._uvicorn.Server(config)
        with listen(self._host, self._port) as listener:
            self._port = listener.getsockname()[1]
            thread = threading.Thread(target=server.run, args=([listener],), name="armbridge-page", daemon=True)
            thread.start()
            try:
                yield self
            finally:
                if self._approvals is not None:
                    self._approvals.close()
                routes.leave()
                server.should_exit = True
                thread.join()


def _folder_of_runs(gate: Gate) -> Path:
    """A record that is not kept lies among all the machine's temporary files."""
    return Path("runs") if gate.record.parent == Path(tempfile.gettempdir()) else gate.record.parent
