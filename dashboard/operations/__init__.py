"""Running an installation: its health, its storage and its backups."""
