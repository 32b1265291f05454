"""The command line. Each command is a module, imported only when it is run."""

import atexit
import gc
from collections.abc import Sequence

from cyclopts import App, Parameter

from whytree import __version__
from whytree.cli.running import run

_COMMANDS = {
    "fit": "Grow a tree from a table, and print it.",
    "explain": "Show every calculation behind a tree.",
    "compare": "Score every algorithm on the same folds.",
    "predict": "Predict each row of a table, as CSV.",
    "evaluate": "Score a model on a table with known answers.",
    "why": "Show the path that led to one row's prediction.",
    "show": "Print or draw a saved model.",
    "export": "Write a model as SQL, Python, DOT, ONNX or PMML.",
}


def build_app() -> App:
    app = App(
        name="whytree",
        help="Decision trees that show their work.",
        version=__version__,
        default_parameter=Parameter(negative=(), show_default=False),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for position, (name, summary) in enumerate(_COMMANDS.items()):
        app.command(f"whytree.cli.{name}:{name}", name=name, help=summary, sort_key=position)
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    if arguments is None:
        # The process is ours. A short command spends most of its time importing, and a good part of that in the
        # garbage collector, which finds nothing there and looks once more on the way out.
        gc.set_threshold(500_000)
        atexit.register(gc.freeze)
    return run(lambda: build_app()(arguments, print_error=False, exit_on_error=False))
