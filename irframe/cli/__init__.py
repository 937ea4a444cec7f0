"""The `irframe` command. A subcommand is imported when it is used, and NumPy only when it runs."""

from pkgutil import resolve_name
from typing import Any

import click

from irframe.cli.streams import complain, reserve_stdout, settle_stdout
from irframe.errors import IrframeError, unknown

_COMMANDS = {
    "demo": "demo:demo",
    "explain": "explain:explain",
    "summarise": "summarise:summarise",
    "verify": "verify:verify",
    "list": "catalogue:list_components",
    "show": "catalogue:show",
    "compose": "compose:compose",
    "audit": "audit:audit",
    "plugins": "plugins:plugins",
}
_BAD_INPUT, _INTERRUPTED, _CLOSED_PIPE = 2, 130, 141


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            if ctx.resilient_parsing:
                return None
            ctx.fail(unknown("command", cmd_name, _COMMANDS))
        command: click.Command = resolve_name(f"irframe.cli.{_COMMANDS[cmd_name]}")
        return command

    def invoke(self, ctx: click.Context) -> Any:
        reserve_stdout()
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            raise click.exceptions.Exit(_INTERRUPTED) from None
        except BrokenPipeError:
            raise click.exceptions.Exit(_CLOSED_PIPE) from None
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except Exception as error:
            if ctx.params["traceback"]:
                raise
            complain(_message(error))
            raise click.exceptions.Exit(_BAD_INPUT) from None
        finally:
            settle_stdout()


def _message(error: Exception) -> str:
    if isinstance(error, IrframeError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory. Use a smaller input, fewer --samples or a lower --batch-size."
    return f"{type(error).__name__}: {error}. To see where it came from, run: irframe --traceback ..."


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(package_name="irframe")
@click.option("--traceback", is_flag=True, help="Show where an error came from, such as inside your model.")
def main(traceback: bool) -> None:
    """Explain one prediction of any model with a small local surrogate. Start with: irframe demo"""
