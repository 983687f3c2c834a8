"""The Python package. scripts/test runs these with the build's copy of it."""
