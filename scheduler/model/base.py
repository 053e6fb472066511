"""What every part of the model has in common."""

import msgspec


class Record(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """Immutable, and checked whenever it is built or decoded, so no later part meets a bad value."""
