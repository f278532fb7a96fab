"""Times the writing of a result folder, with the loading of whatever draws its figures."""

import tempfile
import time

import gaot
import gaot.studies.fitting


def clocks() -> tuple[float, float]:
    return time.perf_counter(), time.process_time()


if __name__ == "__main__":
    start = clocks()
    fit = gaot.fit
    loaded = clocks()
    result = fit(*gaot.load_dataset("slump"), n_jobs=1, effort=0.1)
    repr(result)
    fitted = clocks()
    with tempfile.TemporaryDirectory() as folder:
        result.save(folder)
        saved = clocks()
    for name, before, after in (("Loading the report", start, loaded), ("Writing", fitted, saved)):
        print(f"{name}: {after[0] - before[0]:.2f} s, {after[1] - before[1]:.2f} s of CPU")
