import records  # noqa: F401  (installs the hook for old import paths)
