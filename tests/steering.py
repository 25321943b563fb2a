"""The agents' steering, trained for only a moment."""

from stridepath.core.planners.agents import training


def shrink(monkeypatch):
    stages = {training.IMITATING: 2, training.PRACTISING: 2, training.PLAYING: 2}
    monkeypatch.setattr(training.STEERING, "stages", stages)
    for name, value in {"FLOORS": 4, "UNSEEN_FLOORS": 1, "WORLDS": 2, "HORIZON": 4, "ERRAND_SECONDS": 1}.items():
        monkeypatch.setattr(training, name, value)
