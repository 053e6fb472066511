"""A finished run's page below its title bar."""
