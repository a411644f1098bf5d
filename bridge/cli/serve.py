from typing import Annotated

import typer

from bridge.cli import options as shared
from bridge.cli.page_options import PageOptions


@shared.with_groups
def serve(
    ros_arguments: Annotated[
        list[str] | None, typer.Argument(metavar="[-- --ros-args ...]", help="Parameters and remappings for the node.")
    ] = None,
    scene: shared.SceneOption = "sponge",
    seed: shared.SeedOption = 1,
    sensors: shared.SensorsOption = "ideal",
    realtime: Annotated[bool, typer.Option("--realtime", help="Simulate in real time, not in lockstep.")] = False,
    viewer: shared.ViewerOption = False,
    cell: shared.CellOption = None,
    record: shared.RecordOption = None,
    tier: shared.TierOption = "T2",
    namespace: Annotated[str, typer.Option(help="The node's ROS namespace.")] = "",
    planner: Annotated[str, typer.Option(help="Plans free motion: builtin or moveit.")] = "builtin",
    *,
    robot: shared.RobotOption = "ur5e",
    record_frames: shared.FramesOption = 0,
    ros: Annotated[bool, typer.Option("--ros", help="With --web or --supervised: start the node as well.")] = False,
    network: Annotated[
        str,
        typer.Option(
            envvar="ARMBRIDGE_ROS_NETWORK",
            help="loopback; ros: as ROS is set up; auto: loopback, unless ROS is set up for more.",
        ),
    ] = "auto",
    page: PageOptions,
) -> None:
    """Serve a cell as a ROS 2 node, until Ctrl-C. With --web, as a page instead, which needs no ROS."""
    given = {**locals(), **vars(page), "cell": str(cell or ""), "record": str(record or "")}
    from bridge.ros import serving
    from bridge.ros.network import exposed_sockets
    from bridge.ros.settings import Settings

    if ros_arguments and ros_arguments[0] != "--ros-args":
        raise typer.BadParameter(f"expected --ros-args, not {ros_arguments[0]!r}")
    settings = Settings.checked(**{name: value for name, value in given.items() if name in Settings.model_fields})
    with (
        serving.stop_on_signals() as stopping,
        serving.serve(
            settings,
            stopping,
            namespace=namespace,
            ros_arguments=ros_arguments or (),
            ros=ros,
            network=network,
            token=page.token,
        ) as served,
    ):
        typer.echo(f"Record: {served.gate.record}")
        if served.page:
            typer.echo(f"Page:   {served.page}", err=True)  # the link holds the operator's key
        if served.node and (exposed := exposed_sockets()):
            typer.echo(
                f"DDS:    open on {min(exposed)}. Without SROS 2, whoever reaches it can move the arm.", err=True
            )
        elif served.node:
            typer.echo("DDS:    loopback only. --network ros opens it to other machines.")
        what = served.node or "the page alone; --ros would add a ROS node"
        typer.echo(f"Ready: serving {what}. Ctrl-C closes the record.")
        stopping.wait()
