"""What runs within a task. Each task starts a new interpreter, so these import little."""
