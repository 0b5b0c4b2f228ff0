"""Benchmarks over HTTP against real `eldfall serve` processes. See docs/performance.md."""
