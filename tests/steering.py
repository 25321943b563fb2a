"""The agents' steering, trained for only a moment."""

from stridepath.core.planners.agents import training, trials


def shrink(monkeypatch):
    stages = {training.IMITATING: 2, training.PRACTISING: 2, training.PLAYING: 2}
    monkeypatch.setattr(training.STEERING, "stages", stages)
    monkeypatch.setattr(trials, "ERRAND_SECONDS", 1)
    for name, value in {"FLOORS": 4, "UNSEEN_FLOORS": 1, "WORLDS": 2, "HORIZON": 4}.items():
        monkeypatch.setattr(training, name, value)
