import contextlib
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from bridge.errors import import_extra


def policy(
    source: Annotated[str, typer.Argument(metavar="POLICY", help="A LeRobot checkpoint's folder, or file.py:name.")],
    device: Annotated[str, Option(help="Where a checkpoint runs: cpu, cuda or another of PyTorch's.")] = "cpu",
    host: Annotated[str, Option(help="Beyond loopback it needs a token.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")] = 8767,
    token: Annotated[
        str | None, Option(envvar="ARMBRIDGE_TOKEN", help="A secret of 16 characters or more that the cell must send.")
    ] = None,
) -> None:
    """Serve a policy to a cell in another process or on another machine, until Ctrl-C."""
    import_extra("starlette", "web")
    uvicorn = import_extra("uvicorn", "web")
    from bridge.agent.loading import load_callable
    from bridge.policy import LeRobotPolicy
    from bridge.web.guard import check_exposure, listen
    from bridge.web.policy_server import policy_app

    check_exposure(host, token)
    with listen(host, port) as listener, contextlib.suppress(KeyboardInterrupt):
        is_code = ":" in source and not Path(source).expanduser().is_dir()
        served = load_callable(source) if is_code else LeRobotPolicy(source, device=device)
        config = uvicorn.Config(policy_app(served, host, token), log_config=None, access_log=False, ws="none")
        address = f"[{host}]" if ":" in host else host
        typer.echo(f"Serving the policy at http://{address}:{listener.getsockname()[1]}", err=True)
        uvicorn.Server(config).run([listener])
