"""The built-in task suites. Each is a package here, and an entry point of `armbridge.suites`."""
