"""Speed and accuracy measurements. Run them from the project's root: `python -m benchmarks.speed --help`."""
