"""All candidates side by side."""
