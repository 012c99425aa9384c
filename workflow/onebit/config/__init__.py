"""From a config file to validated experiments."""
