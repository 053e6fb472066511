"""A user's mistake, kept apart from a fault of ours."""


class InputError(ValueError):
    """Input that Rackcast refuses: the cause, and its place as far as that is known."""

    def __init__(
        self, cause: str, *, file: str | None = None, line: int | None = None, field: str | None = None
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.file = file
        self.line = line
        self.field = field

    def at(self, file: str | None = None, line: int | None = None) -> "InputError":
        """Fill in the place, keeping a more exact one that is already there."""
        self.file = self.file or file
        self.line = self.line or line
        return self

    def __str__(self) -> str:
        place = ", ".join(filter(None, [self.file, f"line {self.line}" if self.line else None]))
        return f"{place}: {self.cause}" if place else self.cause


class PlanError(InputError):
    """A policy asked for something impossible."""


class AuditError(RuntimeError):
    """A result broke a rule, so its numbers are withheld."""
