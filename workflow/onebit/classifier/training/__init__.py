"""The steps of training: prepared features, dense models, their compression and validation."""
