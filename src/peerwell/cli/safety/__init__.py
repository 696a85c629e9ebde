"""Commands that keep members safe."""
