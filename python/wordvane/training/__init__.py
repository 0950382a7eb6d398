"""Running the kernels: schedules, progress and checkpoints."""
