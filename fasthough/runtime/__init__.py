"""What every part runs on: checks, threads, profiling and interrupts."""
