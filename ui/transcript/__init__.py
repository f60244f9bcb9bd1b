"""The one widget that shows an exchange with a model, however long, wherever it is read."""
