"""Speed, with accuracy beside it. Run it alone on a quiet machine."""

from bench.processes import first, memory, startup
from bench.races import avx2, fit, peers, sliding
from bench.report import main
from bench.scaling import classes, fitting, pixels, profiler, threads

SECTIONS = (
    peers,
    sliding,
    fit,
    threads,
    pixels,
    memory,
    startup,
    first,
    avx2,
    classes,
    fitting,
    profiler,
)

if __name__ == "__main__":
    main(SECTIONS)
