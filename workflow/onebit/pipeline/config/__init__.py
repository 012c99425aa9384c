"""The validated config. Jobs never import it: they get `pipeline.settings`."""
