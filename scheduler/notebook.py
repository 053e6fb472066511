"""Results as Python code gets them: with the figures of the result page."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Any, ParamSpec

from scheduler import simulation
from scheduler.model import result
from scheduler.model.errors import InputError

Arguments = ParamSpec("Arguments")


class Result(result.Result):
    """`jobs`, `power`, `usage` and `nodes` are polars data frames; `summary` holds the headline figures."""

    @property
    def figure_names(self) -> list[str]:
        """The figures that this result has something to show in."""
        from scheduler.figures.catalogue import figures

        return list(figures(self))

    def figure(self, name: str, **view: Any) -> Any:
        """A Plotly figure. `view` takes what the page's address does, such as `start`, `end` and `colour`."""
        from plotly.graph_objects import Figure

        from scheduler.figures.catalogue import figures
        from scheduler.figures.view import View

        if name not in self.figure_names:
            raise InputError(
                f"this result has no figure {name!r}; choose from {', '.join(self.figure_names)}"
            )
        chosen = View.model_validate(view)
        for key, value in view.items():  # A link falls back to the default, where code should be told.
            if key not in View.model_fields or getattr(chosen, key) != value:
                raise InputError(f"a figure cannot have {key}={value!r}", field=key)
        return Figure(figures(self)[name](self, chosen)).update_layout(template="none")

    def __repr__(self) -> str:
        return f"<Result of {len(self.jobs):,} jobs under {self.settings.policy}>"


def _with_figures(run: Callable[Arguments, result.Result]) -> Callable[Arguments, Result]:
    @wraps(run)
    def wrapped(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        plain = run(*args, **kwargs)
        return Result(**{field.name: getattr(plain, field.name) for field in fields(plain)})

    return wrapped


simulate = _with_figures(simulation.simulate)
