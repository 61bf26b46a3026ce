"""The embedded engine; docs/engine.md gives its method and its proof of completeness."""
