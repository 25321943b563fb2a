"""The engines that draw their motion at random: Normal training, a fill, and ten minutes of driving."""

import numpy as np
from stridepath import api
from timing import FOLDER, FPS, fill, peak_gb, show, show_slices, sliced, timed, wave

HOLD = 4 * FPS  # frames for which the stick is held
MINUTES = 10


def drive(driver):
    """For each minute: the share of a frame that a step and its pose take, and the joints' mean acceleration."""
    rng, shares, accelerations = np.random.default_rng(0), [], []
    velocities = driver.speeds[0] * np.exp(2j * np.pi * rng.random(60 * FPS // HOLD))
    velocities[::5] = 0

    def minute():
        for velocity in np.repeat(velocities, HOLD):
            driver.step((velocity.real, velocity.imag))
            yield driver.pose().positions[0]

    for _ in range(MINUTES):
        seconds, positions = timed(lambda: list(minute()))
        shares.append(seconds / 60)
        accelerations.append(np.linalg.norm(np.diff(positions, 2, axis=0), axis=-1).mean())
    return shares, accelerations


def measure(library, engine):
    show(f"{engine}: training, s", sliced(library.train.work(engine))[0], "about 300 at most")
    seconds, take = fill(library, wave(30), engine=engine)
    show(f"{engine}: times faster than it plays", take.report.duration_s / seconds, "20 at least")
    shares, accelerations = drive(api.driver(library, engine))
    show(f"{engine}: a step and its pose / a 30 fps frame", np.mean(shares), "0.1 at most")
    show(f"{engine}: acceleration in the tenth minute / in the first", accelerations[-1] / accelerations[0], "about 1")
    show("Peak memory so far, GB", peak_gb(), "under 1")


if __name__ == "__main__":
    clips = api.import_clips(FOLDER)
    for name in ("vae", "moglow"):
        measure(clips, name)
    show_slices()
