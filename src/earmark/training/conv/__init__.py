"""The default detector: its network, the examples that it trains on, and its training loop."""
