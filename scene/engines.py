from dataclasses import dataclass
@dataclass(frozen=True)
class Tuning: pass
def check(e): pass
def cruise(*a):
    return None
    yield
