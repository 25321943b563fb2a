"""Networks that make each frame from the one before, kept in step by a phase: PFNN, local phases and DeepPhase."""
