"""The HTTP API. It calls what the pages call, through the same gate."""
