"""From finished motion to an action that plays on its character."""
