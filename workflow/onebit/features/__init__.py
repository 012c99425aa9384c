"""From a table's columns to the features and the rows that a model is trained on."""
