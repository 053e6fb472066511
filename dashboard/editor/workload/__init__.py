"""The workload editor: a timeline with a live preview, a table, a profile and bulk changes."""
