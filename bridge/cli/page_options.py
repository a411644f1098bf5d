"""Options of the commands that can serve the operator's page."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from bridge.web import OperatorPage


@dataclass(frozen=True)
class PageOptions:
    web: Annotated[bool, Option("--web", help="Serve the operator's page, and print its link.")] = False
    supervised: Annotated[
        bool, Option("--supervised", help="Hold each motion until it is approved on the page. Implies --web.")
    ] = False
    web_host: Annotated[str, Option(help="The page's address. Beyond loopback it needs a token.")] = "127.0.0.1"
    web_port: Annotated[int, Option(min=0, max=65535, help="The page's port; 0 takes a free one.")] = 8765
    token: Annotated[
        str | None,
        Option(envvar="ARMBRIDGE_TOKEN", help="A secret of 16 characters or more that HTTP clients must send."),
    ] = None

    def page(self, reviewed: bool = False) -> "OperatorPage | None":
        if not (self.web or self.supervised):
            return None
        from bridge.web import OperatorPage

        return OperatorPage(
            host=self.web_host, port=self.web_port, token=self.token, supervised=self.supervised, reviewed=reviewed
        )
