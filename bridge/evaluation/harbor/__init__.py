"""A suite's episodes as Harbor tasks: writing them, and what then runs in their containers."""
