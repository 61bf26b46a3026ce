"""The components of fibres, which decide the minimal generators."""
