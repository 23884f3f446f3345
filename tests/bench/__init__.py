"""The benchmark, which `run` starts. Each group is a module whose `measure` yields its lines."""
