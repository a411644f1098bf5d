"""Scanned objects: mesh files, or folders of them, as things on the table."""
